package launcher

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// deniedCalls fail whatever their arguments.
var deniedCalls = []string{
	"ptrace", "process_vm_readv", "process_vm_writev", "process_madvise", "pidfd_getfd", "kcmp",
	"add_key", "request_key", "keyctl",
	"bpf", "perf_event_open", "userfaultfd", "io_uring_setup", "io_uring_enter", "io_uring_register",
	"mount", "umount2", "pivot_root", "chroot", "setns", "open_by_handle_at",
	"open_tree", "move_mount", "fsopen", "fsconfig", "fsmount", "fspick", "mount_setattr",
	"init_module", "finit_module", "delete_module", "kexec_load", "kexec_file_load",
	"reboot", "swapon", "swapoff", "acct", "quotactl", "quotactl_fd", "syslog", "fanotify_init",
}

var deniedCallsAMD64 = []string{"iopl", "ioperm", "modify_ldt"}

// containedFamilies are the socket families that a network namespace confines.
var containedFamilies = []uint64{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}

const namespaceFlags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
	unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

// The ioctls that stand for fallocate: FS_IOC_RESVSP, FS_IOC_RESVSP64 and FS_IOC_ZERO_RANGE.
const ioctlReserve, ioctlReserve64, ioctlZeroRange = 0x40305828, 0x4030582a, 0x40305839

// firstUnreviewedCall is open_tree_attr on both architectures. It and all later
// calls look unimplemented, as do those of x32, whose numbers are higher still.
const firstUnreviewedCall = 467

// seccompFilters returns the filters as bwrap reads them. The kernel runs all
// and obeys the strictest.
var seccompFilters = sync.OnceValues(func() ([][]byte, error) {
	programs, err := filterPrograms()
	if err != nil {
		return nil, fmt.Errorf("assemble the seccomp filter: %w", err)
	}
	filters := make([][]byte, len(programs))
	for i, program := range programs {
		raw, err := bpf.Assemble(program)
		if err == nil {
			filters[i], err = binary.Append(nil, binary.NativeEndian, raw)
		}
		if err != nil {
			return nil, fmt.Errorf("encode the seccomp filter: %w", err)
		}
	}
	return filters, nil
})

// filterPrograms gives each rule a program of its own, because the library's
// code loses the call's number once it has looked at an argument.
func filterPrograms() ([][]bpf.Instruction, error) {
	native, err := arch.GetInfo("")
	if err != nil {
		return nil, err
	}
	programs := [][]bpf.Instruction{abiGuard(uint32(native.ID))}
	for _, rule := range filterRules() {
		policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{rule}}
		program, err := policy.Assemble()
		if err != nil {
			return nil, err
		}
		programs = append(programs, program)
	}
	return programs, nil
}

// filterRules answer EACCES, which tells the filter from a missing capability,
// except where programs test for another errno before they fall back.
func filterRules() []seccomp.SyscallGroup {
	names := deniedCalls
	if runtime.GOARCH == "amd64" {
		names = slices.Concat(names, deniedCallsAMD64)
	}
	var uncontained seccomp.ArgumentConditions
	for _, family := range containedFamilies {
		uncontained = append(uncontained, seccomp.Condition{Argument: 0, Operation: seccomp.NotEqual, Value: family})
	}
	return []seccomp.SyscallGroup{
		{Action: failWith(unix.EACCES), Names: names},
		// A filter cannot read clone3's flags. ENOSYS sends libc back to clone.
		{Action: failWith(unix.ENOSYS), Names: []string{"clone3"}},
		denyWhen("clone", unix.EPERM, anyBit(0, namespaceFlags)),
		denyWhen("unshare", unix.EPERM, anyBit(0, namespaceFlags|unix.CLONE_NEWTIME)),
		denyWhen("ioctl", unix.EACCES, lowHalfIs(1, unix.TIOCSTI), lowHalfIs(1, unix.TIOCLINUX)),
		// These take room on the disk faster than it can be watched. Programs fall back to writing.
		{Action: failWith(unix.EOPNOTSUPP), Names: []string{"fallocate"}},
		denyWhen("ioctl", unix.EOPNOTSUPP, lowHalfIs(1, ioctlReserve), lowHalfIs(1, ioctlReserve64), lowHalfIs(1, ioctlZeroRange)),
		denyWhen("socket", unix.EACCES, uncontained),
		denyWhen("socketpair", unix.EACCES, uncontained),
	}
}

// abiGuard is needed because the library gives a foreign ABI the default
// action, which would let a 32-bit call pass every rule.
func abiGuard(nativeArch uint32) []bpf.Instruction {
	const numberOffset, archOffset = 0, 4 // in struct seccomp_data
	return []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: nativeArch, SkipTrue: 1},
		bpf.RetConstant{Val: uint32(seccomp.ActionKillProcess)},
		bpf.LoadAbsolute{Off: numberOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: firstUnreviewedCall, SkipFalse: 1},
		bpf.RetConstant{Val: uint32(failWith(unix.ENOSYS))},
		bpf.RetConstant{Val: uint32(seccomp.ActionAllow)},
	}
}

func failWith(errno unix.Errno) seccomp.Action { return seccomp.ActionErrno | seccomp.Action(errno) }

func denyWhen(call string, errno unix.Errno, cases ...seccomp.ArgumentConditions) seccomp.SyscallGroup {
	rule := seccomp.SyscallGroup{Action: failWith(errno)}
	for _, conditions := range cases {
		rule.NamesWithCondtions = append(rule.NamesWithCondtions, seccomp.NameWithConditions{Name: call, Conditions: conditions})
	}
	return rule
}

func anyBit(argument uint32, mask uint64) seccomp.ArgumentConditions {
	return seccomp.ArgumentConditions{{Argument: argument, Operation: seccomp.BitsSet, Value: mask}}
}

// lowHalfIs compares as the kernel does for a 32-bit argument. The library's
// Equal looks at all 64 bits, so junk in the upper half would get past it.
func lowHalfIs(argument uint32, value uint64) seccomp.ArgumentConditions {
	conditions := seccomp.ArgumentConditions{{Argument: argument, Operation: seccomp.BitsNotSet, Value: math.MaxUint32 &^ value}}
	for bit := uint64(1); bit <= value; bit <<= 1 {
		if value&bit != 0 {
			conditions = append(conditions, anyBit(argument, bit)...)
		}
	}
	return conditions
}

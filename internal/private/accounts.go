package private

import (
	"os"
	"os/user"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func userName(uid int) string {
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return account.Username
	}
	return "uid " + strconv.Itoa(uid)
}

// groupIsOwnerAlone reports whether the folder's group bits admit nobody but
// its owner. Ubuntu gives each user such a group, and a umask of 002.
func (f *folder) groupIsOwnerAlone() bool {
	// With an access list, the group bits stand for everyone on the list.
	if _, err := unix.Lgetxattr(f.path, "system.posix_acl_access", nil); err == nil {
		return false
	}
	owner, err := user.LookupId(strconv.Itoa(int(f.stat.Uid)))
	if err != nil || owner.Gid != strconv.Itoa(int(f.stat.Gid)) {
		return false
	}
	group, err := user.LookupGroupId(owner.Gid)
	if err != nil || group.Name != owner.Username {
		return false
	}
	// os/user cannot list a group's members.
	groups, groupsErr := os.ReadFile("/etc/group")
	users, usersErr := os.ReadFile("/etc/passwd")
	return groupsErr == nil && usersErr == nil && !hasOtherMember(owner, string(groups), string(users))
}

// hasOtherMember searches the texts of /etc/group and /etc/passwd for anyone
// else in owner's primary group.
func hasOtherMember(owner *user.User, groups, users string) bool {
	for line := range strings.Lines(groups) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) > 3 && fields[2] == owner.Gid && fields[3] != "" && fields[3] != owner.Username {
			return true
		}
	}
	for line := range strings.Lines(users) {
		fields := strings.Split(line, ":")
		if len(fields) > 3 && fields[3] == owner.Gid && fields[2] != owner.Uid {
			return true
		}
	}
	return false
}

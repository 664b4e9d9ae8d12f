package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Process is one that a test has started, or a descendant of one.
type Process struct {
	PID     int
	Argv    []string
	started string // so that a reused pid is not mistaken for it
}

func startOf(pid int) string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:])); len(fields) > 19 && fields[0] != "Z" {
		return fields[19]
	}
	return ""
}

func inspect(pid int) Process {
	argv, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return Process{pid, strings.Split(string(argv), "\x00"), startOf(pid)}
}

// Alive reports whether that very process has not ended.
func (p Process) Alive() bool { return p.started != "" && startOf(p.PID) == p.started }

// Signal signals that very process, if it has not ended.
func (p Process) Signal(signal syscall.Signal) {
	if p.Alive() {
		_ = syscall.Kill(p.PID, signal)
	}
}

// Descendants returns a process's children, and theirs.
func Descendants(pid int) (all []Process) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			all = append(append(all, inspect(child)), Descendants(child)...)
		}
	}
	return all
}

// Survivors returns those that have not ended.
func Survivors(processes []Process) (alive []Process) {
	for _, process := range processes {
		if process.Alive() {
			alive = append(alive, process)
		}
	}
	return alive
}

package config

import (
	"errors"
	"fmt"

	"odin-computerd/internal/fault"
)

// problem is a flaw at one line of the file. It names keys and never quotes a
// value, since any value could be a misplaced token.
type problem struct {
	line            int
	message, remedy string
}

func problemAt(line int, format string, args ...any) *problem {
	return &problem{line: line, message: fmt.Sprintf(format, args...)}
}

func (p *problem) Error() string { return p.message }

func (p *problem) fix(format string, args ...any) *problem {
	p.remedy = fmt.Sprintf(format, args...)
	return p
}

// inFile turns an error about the file at path into the fault that users see.
func inFile(path string, err error) error {
	var p *problem
	if !errors.As(err, &p) {
		return fault.New(fault.InvalidConfig, "%s: %v", path, err)
	}
	if p.remedy == "" {
		p = p.fix("Correct line %d of %s.", p.line, path)
	}
	return fault.New(fault.InvalidConfig, "%s, line %d: %s", path, p.line, p.message).WithRemedy("%s", p.remedy)
}

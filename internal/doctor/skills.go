package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/private"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/skills"
	"odin-computerd/internal/wire"
)

// checkSkills also asks a sandbox what it lacks. That is nil for a computer that is not local.
func (e *examination) checkSkills(sandbox launcher.Launcher) {
	dir := e.computer.SkillsDir
	set, err := skills.Read(dir)
	if err != nil {
		problem := skills.Unreadable(err)
		e.require("skills", fault.New(fault.InvalidConfig, "%s", problem.Message).WithRemedy("%s", problem.Remedy), "")
	}
	for _, problem := range set.Problems {
		e.warn("skills", problem.Message, problem.Remedy)
	}
	if dir != "" {
		e.checkOthersSecrets("its skills_dir holds", func(file string) bool { return private.Within(file, dir) })
	}
	var missing wire.Needs
	var offered, remarks []string
	if sandbox == nil {
		remarks = append(remarks, "what they need is checked when a desktop starts")
	} else if missing, err = findMissing(e.ctx, sandbox, set.Needs()); err != nil {
		e.warn("skills", "the sandbox cannot say what it lacks: "+err.Error(), fault.From(err).Remedy)
	}
	for _, skill := range set.Skills {
		lacks := skill.Lacks(missing)
		switch {
		case lacks == "":
			offered = append(offered, skill.Group+"/"+skill.Name)
		case skill.Group == skills.Public: // nobody has asked for these
			remarks = append(remarks, fmt.Sprintf("public/%s would need %s", skill.Name, lacks))
		default:
			e.warn("skills", fmt.Sprintf("%q is not offered: the sandbox lacks %s", skill.Name, lacks),
				"Install that under /usr, or add it to the image.")
		}
	}
	e.require("skills", nil, "%s", strings.Join(append([]string{cmp.Or(strings.Join(offered, ", "), "none")}, remarks...), "; "))
}

func findMissing(ctx context.Context, start launcher.Launcher, needs wire.Needs) (wire.Needs, error) {
	worker, err := provider.Connect(ctx, start, "try"+provider.RandomName(12))
	if err != nil {
		return wire.Needs{}, err
	}
	defer worker.Close(provider.ExitTimeout)
	return provider.Call(worker, wire.FindMissing, provider.StartTimeout, needs)
}

package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/private"
	"odin-computerd/internal/provider/attached"
	"odin-computerd/internal/provider/sandbox/volume"
	"odin-computerd/internal/secrets"
)

// remoteTimeout bounds the check of a computer that is not local.
const remoteTimeout = time.Minute

// checkComputers takes the local ones in turn, and waits for the others all at once.
func (e *examination) checkComputers() {
	computers := e.config.AllComputers()
	each := make([]*examination, len(computers))
	var remote sync.WaitGroup
	for i, computer := range computers {
		each[i] = &examination{Options: e.Options, ctx: e.ctx, config: e.config, computer: computer}
		if computer.Provider == config.ProviderLocal {
			each[i].checkComputer()
		} else {
			remote.Go(each[i].checkComputer)
		}
	}
	remote.Wait()
	for _, one := range each {
		for _, finding := range one.findings {
			if len(computers) > 1 {
				finding.Computer = one.computer.Name
			}
			e.findings = append(e.findings, finding)
		}
	}
}

func (e *examination) checkComputer() {
	if e.computer.Provider == config.ProviderLocal {
		e.checkLocal()
	} else {
		e.within(remoteTimeout, (*examination).checkRemote)
	}
	if e.computer.Environment == config.Isolated {
		if e.computer.Provider != config.ProviderLocal {
			e.checkSkills(nil)
		}
		e.checkSeeds()
		e.checkSecrets()
	}
}

func (e *examination) checkLocal() {
	programs, err := launcher.FindPrograms(e.computer.Guardian())
	switch {
	case !e.require("guardian", err, "%s", programs.Guardian):
	case e.computer.Environment == config.Isolated:
		e.checkIsolated(programs)
	default:
		e.checkExisting(attached.Local(programs, e.computer))
	}
}

// within runs a check whose work ends after that time.
func (e *examination) within(timeout time.Duration, check func(*examination)) {
	ctx, cancel := context.WithTimeout(e.ctx, timeout)
	defer cancel()
	limited := *e
	limited.ctx = ctx
	check(&limited)
	e.findings = limited.findings
}

func (e *examination) checkRemote() {
	source, err := e.NewProvider(e.computer, volume.New(volume.Options{}))
	if err != nil {
		e.require("provider", err, "")
		return
	}
	switch host := source.(type) {
	case interface{ Check(context.Context) error }:
		const sound = "%s has what it needs, as far as that shows without starting a desktop"
		if e.require("provider", host.Check(e.ctx), sound, e.computer.Provider) {
			e.checkRemoteSubAgent(source)
		}
	case *attached.Provider:
		e.checkExisting(host)
	}
	if limited, is := source.(interface{ Caveat() string }); is && limited.Caveat() != "" {
		e.warn("untested", limited.Caveat(), "Try a session before you rely on it.")
	}
}

func (e *examination) checkSeeds() {
	seeds := map[string]string{"workspace_seed": e.computer.WorkspaceSeed}
	for agent, folder := range e.computer.AgentSeeds {
		seeds["agent_seeds."+agent] = folder
	}
	for _, key := range slices.Sorted(maps.Keys(seeds)) {
		if seeds[key] == "" {
			continue
		}
		err := tryFolder(seeds[key])
		if err != nil {
			err = fault.From(err).About(key)
		}
		e.require("seed", err, "%s is %s", key, seeds[key])
		e.checkOthersSecrets("its "+key+" holds", func(file string) bool { return private.Within(file, seeds[key]) })
	}
}

// checkOthersSecrets warns of another computer's file that reaches this one by where it lies.
func (e *examination) checkOthersSecrets(how string, reaches func(file string) bool) {
	for _, other := range e.config.AllComputers() {
		for _, upstream := range other.SecretUpstreams() {
			if reaches(upstream.SecretFile) {
				e.warn("upstreams", fmt.Sprintf("%s %s, which has an upstream's secret", how, upstream.SecretFile),
					"Move that file elsewhere.")
			}
		}
		for _, file := range []string{other.Secrets.Dotenv, other.Secrets.AgeIdentity} {
			own := file == e.computer.Secrets.Dotenv || file == e.computer.Secrets.AgeIdentity
			if file != "" && !own && reaches(file) {
				e.warn("secrets", fmt.Sprintf("%s %s, which has the secrets of the computer %s", how, file, other.Name),
					"Move that file elsewhere.")
			}
		}
	}
}

func (e *examination) checkSecrets() {
	for _, upstream := range e.computer.SecretUpstreams() {
		e.require("upstreams", trySecretFile(upstream.SecretFile), "%s has a secret", upstream.SecretFile)
	}
	if e.computer.HasSecrets() {
		loaded, err := secrets.Load(e.ctx, e.computer.Secrets)
		e.require("secrets", err, "the files give %s", english.Plural(len(loaded.Variables), "variable", ""))
	}
}

// checkTokens warns of a right that leads nowhere, which a later computer of that name would inherit.
func (e *examination) checkTokens() {
	for _, token := range e.config.Web.APITokens {
		for _, name := range token.Computers {
			if _, exists := e.config.Computers[name]; !exists && name != config.DefaultComputer {
				e.warn("tokens", "the token "+token.Name+" names the computer "+name+", which is not configured",
					"Remove it from that token's computers, or add it under `computers`.")
			}
		}
	}
}

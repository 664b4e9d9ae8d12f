package remote

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"odin-computerd/internal/provider"
	"odin-computerd/internal/wire"
)

// jobFile is the name of a job's input among its machine's uploads, and of its output among the outputs.
const jobFile = "job"

// RunJob implements provider.JobRunner, on a machine of its own.
func (p *Provider) RunJob(ctx context.Context, job provider.Job) (output []byte, err error) {
	d, name := &desktop{provider: p}, "job"+provider.RandomName(12)
	if err := d.create(ctx, Spec{Name: name}); err != nil {
		return nil, err
	}
	defer p.machines.discard(name)
	defer d.Worker().Close(0)

	setup := provider.SandboxSetup(p.computer, name)
	setup.Network = false
	setup.Mirror = true
	if _, err := provider.SetUp(ctx, d.Worker(), wire.Start, provider.StartTimeout, setup); err != nil {
		return nil, err
	}
	pipe := d.Worker().Pipe
	input := wire.FileVersion{Name: jobFile, Size: int64(len(job.Input))}
	if err := putUpload(ctx, pipe, input, bytes.NewReader(job.Input)); err != nil {
		return nil, err
	}
	script := fmt.Appendf(nil, "(\n%s\n) <%s/%s >%s/%[3]s", job.Script, wire.UploadsFolder, jobFile, wire.OutputsFolder)
	ran, err := wire.Run.Call(ctx, pipe, wire.RunRequest{Script: script, TimeLimit: provider.MaxJobTime})
	if err != nil {
		return nil, err
	}
	if ran.ExitCode != 0 {
		return nil, fmt.Errorf("the script ended with status %d: %.500s", ran.ExitCode, ran.Output)
	}
	_, err = wire.FetchOutput.Fetch(ctx, pipe, jobFile, func(_ wire.FileVersion, body io.Reader) (err error) {
		output, err = job.ReadOutput(body)
		return err
	})
	return output, err
}

package worker

import (
	"context"
	"crypto/rand"
	"io"
	"maps"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/worker/export"
)

const exportFolder export.Folder = wire.ExportFolder

// handlers returns all that a worker may be asked, in groups by what a call needs first.
func (w *worker) handlers() wire.Handlers {
	all := wire.Handlers{}
	if examiner, is := w.platform.(Examiner); is {
		wire.Examine.Handle(all, examiner.Examine)
		wire.Qualify.Handle(all, examiner.Qualify)
		wire.TryExtension.Handle(all, examiner.TryExtension)
	}
	wire.Start.Handle(all, w.start)
	wire.Recover.Handle(all, w.recover)
	wire.FindMissing.Handle(all, findMissing)
	handleDesktop(all, w)
	handleExports(all, w)
	handleWorkspace(all, w)
	handleSubAgents(all, w)
	handleMirror(all, w)
	handleWorkbench(all, w)
	return all
}

func handleDesktop(all wire.Handlers, w *worker) {
	h := wire.Handlers{}
	wire.Halt.Handle(h, w.halt)
	wire.Stop.Handle(h, w.stop)
	wire.AwaitLoss.Handle(h, w.awaitLoss)
	wire.Observe.HandleBody(h, w.observe)
	wire.LiveFrame.HandleBody(h, w.liveFrame)

	// These occupy the desktop. All others run beside them and each other.
	wire.Act.Handle(h, w.act)
	wire.Launch.Handle(h, w.launch)
	wire.OperatorInput.Handle(h, w.operatorInput)
	wire.OperatorPaste.Handle(h, w.operatorPaste)
	wire.OperatorCopy.Handle(h, w.operatorCopy)
	maps.Copy(all, h.Guarded(w.checkStarted))
}

func handleExports(all wire.Handlers, w *worker) {
	h := wire.Handlers{}
	wire.ListExports.Handle(h, listExports)
	wire.Export.HandleBody(h, openExport)
	maps.Copy(all, h.Guarded(w.checkExports))
}

func handleWorkspace(all wire.Handlers, w *worker) {
	h := wire.Handlers{}
	wire.Run.Handle(h, w.run)
	wire.Suspend.Handle(h, w.suspend)
	wire.View.HandleBody(h, w.view)
	wire.Create.Handle(h, w.create)
	wire.Replace.Handle(h, w.replace)
	wire.SetSecrets.Handle(h, w.setSecrets)
	wire.Seed.Handle(h, seedWorkspace)
	wire.CopySkills.Handle(h, copySkills)
	wire.WriteReadme.Handle(h, writeReadme)
	maps.Copy(all, h.Guarded(w.checkWorkspace))
}

func (w *worker) act(call context.Context, request wire.ActRequest) (wire.ActReply, error) {
	defer w.acts.finish(request.Next)
	ctx, done, err := w.occupy(call, request.Generation)
	if err != nil {
		return w.executor.Refuse(request.Act, err), nil
	}
	reply := w.executor.Act(ctx, request.Act)
	if release, released := done(); released {
		reply.Release = release
	}
	return reply, nil
}

// occupy gives the desktop to one call, and watches the daemon meanwhile. If that
// call was cancelled, done releases whatever is held, as a halt would have.
func (w *worker) occupy(call context.Context, generation int) (ctx context.Context, done func() (wire.Release, bool), err error) {
	ctx, leave, err := w.gate.enter(call, generation)
	if err != nil {
		return nil, nil, err
	}
	stopWatching := w.watchDaemon()
	return ctx, func() (release wire.Release, released bool) {
		defer leave()
		defer stopWatching()
		if call.Err() == nil || len(w.sender.Held()) == 0 {
			return release, false
		}
		return w.sender.ReleaseAll(), true
	}, nil
}

func (w *worker) awaitLoss(ctx context.Context, known int) (wire.Release, error) {
	return w.sender.AwaitLoss(ctx, known)
}

func (w *worker) observe(ctx context.Context, request wire.ObserveRequest) (wire.ObserveReply, io.ReadCloser, error) {
	if request.AfterAct {
		if err := w.acts.await(ctx, request.ObservationID); err != nil {
			return wire.ObserveReply{}, nil, err
		}
	}
	reply, picture, err := w.observer.Observe(ctx, request)
	if err == nil && request.Delta && request.Crop == nil && !reply.JPEG {
		reply.Base = rand.Text()
		reply.Copies, picture = wire.Delta(w.bases.exchange(request.Base, reply.Base, picture), picture)
	}
	return reply, wire.Bytes(picture), err
}

func (w *worker) liveFrame(_ context.Context, request wire.LiveFrameRequest) (wire.LiveFrameReply, io.ReadCloser, error) {
	reply, patches, err := w.live.Frame(request)
	return reply, wire.Bytes(patches), err
}

func (w *worker) checkExports() error {
	err := w.checkStarted()
	if err == nil && !w.setup.Isolated {
		return fault.New(fault.Unsupported, "only an isolated desktop has exports")
	}
	return err
}

func listExports(context.Context, wire.None) ([]string, error) { return exportFolder.List() }

func openExport(_ context.Context, name string) (int64, io.ReadCloser, error) {
	return exportFolder.Open(name)
}

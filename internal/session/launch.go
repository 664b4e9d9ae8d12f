package session

import (
	"context"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/wire"
)

// PlanLaunch returns the request for an application, a document or both on the session's desktop.
func (s *Session) PlanLaunch(app, open string) (*wire.LaunchRequest, error) {
	return planLaunch(s.provider.Capabilities(), appsOf(s), app, open, true)
}

func appsOf(s *Session) provider.Apps {
	running := s.lock().desktop
	s.mu.Unlock()
	if running != nil && running.Apps() != nil {
		return running.Apps()
	}
	return s.provider.Apps()
}

// planLaunch leaves an unknown name to a desktop that is running, on which more may have been installed.
func planLaunch(can provider.Capabilities, apps provider.Apps, app, open string, running bool) (*wire.LaunchRequest, error) {
	if !can.Apps {
		return nil, fault.New(fault.AppRequiresIsolated, "this is a person's own desktop, on which no application is started")
	}
	running = running || can.Remote
	request := &wire.LaunchRequest{Open: open}
	if app != "" {
		var err error
		if request.App, err = apps.Find(app); err != nil && (!running || request.App.Command != nil) {
			return nil, err
		}
	}
	if request.App.Command == nil {
		request.Profiles = apps.Profiles()
	}
	return request, nil
}

// warmApp returns what a warm desktop may have open in advance for that launch, which may be nil.
func warmApp(first *wire.LaunchRequest) *desktop.App {
	if first == nil || first.Open != "" || first.Folder != "" {
		return nil
	}
	return &first.App
}

// launchOnLive serves a start that found the chat's session. A repeated start opens nothing twice, and
// an application alone is started only on a desktop that has had none, such as one that the shell made.
func launchOnLive(ctx context.Context, s *Session, agent string, request wire.LaunchRequest) error {
	st := s.lock()
	wanted := request.Open != "" || !st.hasLaunched && st.checkActive() == nil
	s.mu.Unlock()
	if !wanted {
		return nil
	}
	if err := SeedAgent(s, agent); err != nil {
		return err
	}
	claim, err := s.Claim(ctx, "")
	if err != nil {
		return err
	}
	defer claim.Release()
	request.UnlessOpen = true
	return claim.Launch(request)
}

// Launch starts an application, and waits for its window.
func (c *Claim) Launch(request wire.LaunchRequest) error {
	request.Generation = c.generation
	_, err := provider.CallInterruptible(c.interrupt, c.s.worker(), wire.Launch, provider.LaunchTimeout, request)
	c.markAnswered()
	if err == nil {
		c.s.lock().hasLaunched = true
		c.s.mu.Unlock()
	}
	return c.s.checkWorker(err)
}

package kube

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/link"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/provider/remote"
)

// logLimit is how many bytes of a pod's log are searched for the worker's announcement.
const logLimit = "32768"

// Create implements remote.Host.
func (h *Host) Create(ctx context.Context, spec remote.Spec) (remote.Machine, error) {
	pod, err := h.pod(spec)
	if err != nil {
		return remote.Machine{}, err
	}
	look, release := h.pods.follow(pod.Name)
	defer release()
	var subjects []types.UID
	if spec.Workspace != "" {
		claim, err := h.ensureClaim(ctx, spec)
		if err != nil {
			return remote.Machine{}, err
		}
		if claim.Status.Phase != corev1.ClaimBound {
			subjects = append(subjects, claim.UID)
		}
	}
	var created corev1.Pod
	if err := h.api.request(http.MethodPost, "pods").Body(pod).Do(ctx).Into(&created); err != nil {
		return remote.Machine{}, explain("create the desktop's pod", err)
	}
	if pod, err = h.awaitStart(ctx, &created, look, append(subjects, created.UID)); err != nil {
		return remote.Machine{}, err
	}
	key, err := h.awaitKey(ctx, pod, look)
	if err != nil {
		return remote.Machine{}, err
	}
	return remote.Machine{Name: spec.Name, Identity: identity{key, pod.Status.PodIP}.String(), Image: imageDigest(pod)}, nil
}

// awaitStart returns the pod once its worker runs or has ended. The subjects' events tell what holds it up.
func (h *Host) awaitStart(ctx context.Context, pod *corev1.Pod, look func() sighting, subjects []types.UID) (*corev1.Pod, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	news := h.eventsOf(ctx, subjects)
	var events []*corev1.Event
	var scheduleTimeout <-chan time.Time
	for {
		seen := look()
		if seen.pod != nil && seen.pod.UID == pod.UID {
			pod = seen.pod
			if seen.removed || pod.DeletionTimestamp != nil {
				return nil, fault.New(fault.DesktopUnavailable, "the desktop's pod was deleted as it started").WithRemedy("Try again.")
			}
		}
		if state := workerStatus(pod).State; state.Running != nil && pod.Status.PodIP != "" || state.Terminated != nil || isFinished(pod) {
			return pod, nil
		}
		if isRefusal(seen.err) {
			return nil, explain("watch the desktop's pod", seen.err)
		}
		blocked := obstacleOf(pod, events)
		switch {
		case blocked.outlook == hopeless:
			return nil, blocked.failure("cannot start")
		case blocked.outlook == slow:
			scheduleTimeout = nil
		case scheduleTimeout == nil:
			scheduleTimeout = time.After(h.computer.Kubernetes.ScheduleTimeout)
		}
		select {
		case <-seen.changed:
		case event := <-news:
			events = append(events, event)
		case <-scheduleTimeout:
			return nil, blocked.failure("cannot be scheduled")
		case <-ctx.Done():
			if seen.err != nil {
				return nil, explain("watch the desktop's pod", seen.err)
			}
			return nil, overdue(ctx, blocked)
		}
	}
}

func (o obstacle) failure(what string) error {
	return fault.New(fault.DesktopUnavailable, "the desktop's pod %s: %s", what, o.reason).WithRemedy("%s", o.remedy)
}

func overdue(ctx context.Context, waitingFor obstacle) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return waitingFor.failure("did not start in time")
}

func (h *Host) eventsOf(ctx context.Context, subjects []types.UID) <-chan *corev1.Event {
	news := make(chan *corev1.Event)
	for _, subject := range subjects {
		go func() {
			// Without them a pod still starts, and only some reasons are lost.
			_ = h.api.watchEvents(ctx, "involvedObject.uid="+string(subject), func(event *corev1.Event) bool {
				select {
				case news <- event:
					return false
				case <-ctx.Done():
					return true
				}
			})
		}()
	}
	return news
}

// awaitKey returns the key that the worker announces in its log, where nothing else has written yet.
func (h *Host) awaitKey(ctx context.Context, pod *corev1.Pod, look func() sighting) (string, error) {
	for {
		ended := workerStatus(pod).State.Terminated != nil || isFinished(pod)
		log, err := h.readLog(ctx, pod.Name)
		if key := link.Announced(log); key != "" && !ended {
			return key, nil
		}
		if ended || strings.Contains(log, notIsolated) {
			return "", earlyEnd(pod, log)
		}
		if isRefusal(err) {
			return "", explain("show the log of the desktop's pod", err)
		}
		// The log has broken off. Either the kubelet is about to report an end, or it is out of reach.
		if !proc.Sleep(ctx, retryInterval) {
			if err != nil && !errors.Is(err, ctx.Err()) {
				return "", explain("show the log of the desktop's pod", err)
			}
			return "", overdue(ctx, obstacle{
				reason: "it runs, but no worker has announced itself. " + tail(log),
				remedy: "Use an image that this release's `odin-computerd image build` has made.",
			})
		}
		seen := look()
		if seen.removed {
			return "", earlyEnd(seen.pod, log)
		}
		pod = seen.pod
	}
}

// readLog follows the log until the worker has said how its start went.
func (h *Host) readLog(ctx context.Context, pod string) (string, error) {
	stream, err := h.api.get("pods").Name(pod).SubResource("log").
		Param("container", containerName).Param("follow", "true").Param("limitBytes", logLimit).Stream(ctx)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	var log strings.Builder
	lines := bufio.NewScanner(stream)
	for lines.Scan() {
		log.WriteString(lines.Text() + "\n")
		if link.Announced(lines.Text()) != "" || strings.Contains(lines.Text(), notIsolated) {
			break
		}
	}
	return log.String(), lines.Err()
}

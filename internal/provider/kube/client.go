package kube

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/proc"
)

const (
	ownNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
	retryInterval    = 500 * time.Millisecond
)

// client calls the core API in one namespace. A clientset would link every other group, and register it at each start.
type client struct {
	rest      *rest.RESTClient
	namespace string
	// upgrader makes the connections of port-forwards. It is nil inside the cluster.
	upgrader *http.Client
}

func newClient(settings config.Kubernetes) (*client, error) {
	access, namespace, err := findCluster(settings)
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Pod{}, &corev1.PodList{}, &corev1.Event{}, &corev1.PersistentVolumeClaim{})
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	access.APIPath = "/api"
	access.GroupVersion = &corev1.SchemeGroupVersion
	access.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	access.UserAgent = "odin-computerd"
	access.QPS = -1 // the server has its own fair queues, and five calls a second would hold up Stop all

	c := &client{namespace: cmp.Or(settings.Namespace, namespace)}
	if c.rest, err = rest.RESTClientFor(access); err == nil && settings.Kubeconfig != "" {
		access.NextProtos = []string{"http/1.1"}
		c.upgrader, err = rest.HTTPClientFor(access)
	}
	if err != nil {
		return nil, unusableKubeconfig(settings, err)
	}
	return c, nil
}

// findCluster never falls back on ~/.kube/config, whose current context may be any cluster.
func findCluster(settings config.Kubernetes) (access *rest.Config, namespace string, err error) {
	if settings.Kubeconfig == "" {
		access, err = rest.InClusterConfig()
		own, readErr := os.ReadFile(ownNamespaceFile)
		if err != nil || readErr != nil {
			return nil, "", fault.New(fault.InvalidConfig, "kubernetes.kubeconfig is blank, but this is no pod with a service account").
				WithRemedy("Set kubernetes.kubeconfig to a kubeconfig file, such as ~/.kube/config.")
		}
		return access, strings.TrimSpace(string(own)), nil
	}
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: settings.Kubeconfig}
	file, err := rules.Load()
	if err != nil {
		return nil, "", unusableKubeconfig(settings, err)
	}
	chosen := clientcmd.NewNonInteractiveClientConfig(*file, settings.Context, &clientcmd.ConfigOverrides{}, rules)
	if access, err = chosen.ClientConfig(); err == nil {
		namespace, _, err = chosen.Namespace()
	}
	if err != nil {
		return nil, "", unusableKubeconfig(settings, err)
	}
	return access, namespace, nil
}

func unusableKubeconfig(settings config.Kubernetes, cause error) error {
	return fault.New(fault.InvalidConfig, "the kubeconfig %s cannot be used: %v", settings.Kubeconfig, cause).
		WithRemedy("Check kubernetes.kubeconfig and kubernetes.context with `kubectl --kubeconfig FILE config get-contexts`.")
}

func (c *client) address() string {
	if c.upgrader == nil {
		return "kubernetes:" + c.namespace // the API server's own address may change with an upgrade of the cluster
	}
	server := c.rest.Get().AbsPath().URL()
	server.User = nil
	return strings.TrimSuffix(server.String(), "/") + "/" + c.namespace
}

func (c *client) request(verb, resource string) *rest.Request {
	return c.rest.Verb(verb).Namespace(c.namespace).Resource(resource)
}

func (c *client) get(resource string) *rest.Request { return c.request(http.MethodGet, resource) }

// errWatchEnded is how every watch ends sooner or later, since the server limits its life.
var errWatchEnded = errors.New("the API server ended the watch")

// watch passes each change to handle, until that returns true.
func (c *client) watch(ctx context.Context, request *rest.Request, handle func(watch.Event) (done bool)) error {
	changes, err := request.Param("watch", "true").Watch(ctx)
	if err != nil {
		return err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		if change.Type == watch.Error {
			return cmp.Or(ctx.Err(), apierrors.FromObject(change.Object))
		}
		if handle(change) {
			return nil
		}
	}
	return cmp.Or(ctx.Err(), errWatchEnded)
}

// watchEvents passes the events that match, past and future, until handle returns true or the context ends.
func (c *client) watchEvents(ctx context.Context, fields string, handle func(*corev1.Event) (done bool)) error {
	for {
		err := c.watch(ctx, c.get("events").Param("fieldSelector", fields), func(change watch.Event) bool {
			event, ok := change.Object.(*corev1.Event)
			return ok && change.Type != watch.Deleted && handle(event)
		})
		if err == nil || isRefusal(err) || !proc.Sleep(ctx, retryInterval) {
			return err
		}
	}
}

// isRefusal tells a lack of rights from what may pass by itself.
func isRefusal(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) }

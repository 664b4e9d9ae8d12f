//go:build lab

package kubernetes_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

// release is the installed chart. Its client is the operator, and calls the daemon by its Service's name.
type release struct {
	rig.Client
	space
	address string // of the daemon's pod
}

const (
	daemonPod = "odin-0"
	// These come to the daemon as a Secret and a ConfigMap.
	password, brief = "chart-hunter2", "seeded"
)

// await finds the daemon's pod anew. The lab routes no Service.
func (r *release) await() {
	r.t.Helper()
	r.kubectl("rollout", "status", "statefulset/odin", "--timeout", "2m")
	r.kubectl("wait", "pod/"+daemonPod, "--for", "create", "--for", "condition=Ready", "--timeout", "2m")
	r.address = r.kubectl("get", "pod", daemonPod, "--output", "jsonpath={.status.podIP}") + ":8081"
}

func (r *release) cli(arguments ...string) string {
	r.t.Helper()
	return r.kubectl(append([]string{"exec", daemonPod, "--container", "daemon", "--", "odin-computerd"}, arguments...)...)
}

func install(t *testing.T, desktops space) *release {
	var local struct{ Computer struct{ Apps obj } }
	settings, err := os.ReadFile(rig.Configure(t, nil, nil).Config)
	rig.Must(t, err)
	rig.Must(t, json.Unmarshal(settings, &local))
	on := func(node string) obj { return obj{"nodeSelector": obj{"kubernetes.io/hostname": node}} }
	daemon := on("node1")
	daemon["volumes"] = []obj{{"name": "dotenv", "secret": obj{"secretName": "dotenv"}}, {"name": "seed", "configMap": obj{"name": "seed"}}}
	daemon["volumeMounts"] = []obj{{"name": "dotenv", "mountPath": "/srv/dotenv"}, {"name": "seed", "mountPath": "/srv/seed"}}
	computer := obj{"apps": local.Computer.Apps, "secrets": obj{"dotenv": "/srv/dotenv/.env"}, "workspace_seed": "/srv/seed"}
	values, err := json.Marshal(obj{
		"image":     lab.Image,
		"tlsSecret": "certificate",
		"config":    obj{"computer": computer},
		"desktops":  obj{"namespace": desktops.name, "podTemplate": obj{"spec": on("node2")}},
		"daemon":    daemon,
	})
	rig.Must(t, err)
	r := &release{space: newBareSpace(t)}
	t.Cleanup(func() {
		if t.Failed() {
			log, _ := exec.Command("kubectl", "--namespace", r.name, "logs", daemonPod, "--all-containers", "--tail", "30").CombinedOutput()
			t.Logf("the daemon's log ends:\n%s", log)
		}
	})
	service := "odin." + r.name + ".svc"
	key, certificate := file(t, ""), file(t, "")
	run(t, "", "openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=odin", "-addext", "subjectAltName=DNS:"+service,
		"-keyout", key, "-out", certificate)
	r.kubectl("create", "secret", "tls", "certificate", "--key", key, "--cert", certificate)
	r.kubectl("create", "secret", "generic", "dotenv", "--from-file", ".env="+file(t, "PASSWORD="+password))
	r.kubectl("create", "configmap", "seed", "--from-literal", "brief="+brief)
	pem, err := os.ReadFile(certificate)
	rig.Must(t, err)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(pem)

	rig.Contains(t, r.helm("install", "odin", chart, "--values", file(t, string(values))), "token create")
	token, err := base64.StdEncoding.DecodeString(r.kubectl("get", "secret", "odin", "--output", "jsonpath={.data.token}"))
	rig.Must(t, err)
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: trusted}}
	transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", r.address) }
	r.Client = rig.Client{
		T:      t,
		URL:    "https://" + service + ":8081",
		HTTP:   &http.Client{Transport: transport},
		Header: http.Header{"Authorization": {"Bearer " + string(token)}, "X-Chat-Id": {"a"}},
	}
	r.await()
	return r
}

func TestTheChart(t *testing.T) {
	desktops := newBareSpace(t)
	r := install(t, desktops)
	r.cli("doctor")
	agentToken := "Bearer " + r.cli("token", "create", "agent", "--scopes", "session,observe,act,workspace")
	agent := func() rig.Client { return r.With("Authorization", agentToken) }
	seen := agent().Do(agent().Start("receiver"), rig.Type("work"))
	pod, node := desktops.onlyPod()
	rig.Equal(t, "the desktop's node", node, "node2")
	rig.Equal(t, "the upload's error", agent().Call("POST", "/api/uploads/a/given", []byte("uploaded")).Code(), "")
	agent().Bash(`echo -n $(cat brief) $(cat /mnt/user-data/uploads/given) >exports/result`)
	rig.Equal(t, "the secret", agent().Bash("echo $PASSWORD"), password)
	desktops.wantNoTrace(password)
	goesOn := func(what string, newGeneration bool) {
		t.Helper()
		status := agent().AwaitState("active")
		rig.Equal(t, what, []any{status.SessionID, status.Generation > seen.Generation}, []any{seen.SessionID, newGeneration})
		seen = agent().Do(agent().Observe(), rig.Type("."))
	}

	// The lab's network ignores the policy, so at least its selectors must find the right pods.
	selected := func(s space, path string) []string {
		var labels map[string]string
		rig.Must(t, json.Unmarshal([]byte(desktops.get("networkpolicy", path+".podSelector.matchLabels")[0]), &labels))
		var terms []string
		for key, value := range labels {
			terms = append(terms, key+"="+value)
		}
		return s.get("pods", ".metadata.name", "--selector", strings.Join(terms, ","))
	}
	rig.Equal(t, "the policy's subjects", [][]string{selected(desktops, ".spec"), selected(r.space, ".spec")}, [][]string{{pod}, {}})
	from := ".spec.ingress[*].from[*]"
	rig.Equal(t, "whom it admits", [][]string{selected(desktops, from), selected(r.space, from)}, [][]string{{}, {daemonPod}})
	for _, call := range []string{"get secrets", "create pods --subresource exec", "create pods --namespace " + r.name} {
		ask := []string{"--namespace", desktops.name, "--as", "system:serviceaccount:" + r.name + ":odin", "auth", "can-i"}
		answer, _ := exec.Command("kubectl", append(ask, strings.Fields(call)...)...).Output()
		rig.Equal(t, "the daemon may "+call, string(answer), "no\n")
	}

	r.helm("upgrade", "odin", chart, "--reuse-values", "--set", "config.computer.screen=800x600")
	r.await()
	goesOn("after an upgrade", true)
	other := r.With("X-Chat-Id", "b")
	rig.Equal(t, "a new desktop's width", other.Start("").Width, 800)
	other.Session("stop")

	r.kubectl("delete", "pod", daemonPod)
	r.await()
	goesOn("after the daemon's pod was deleted", true)

	// Inside the cluster the link passes through neither.
	restarts := []func(){kill(t, "kubelet-node2"), kill(t, "apiserver")}
	goesOn("without the kubelet and the API server", false)
	control(t, "link", "cut", pod)
	agent().AwaitState("paused")
	control(t, "link", "restore", pod)
	goesOn("after a cut, still without them", true)
	restarts[1]()
	restarts[0]()
	rig.Equal(t, "the text", agent().Received().Text("notes"), "work....")

	r.cli("disable")
	desktops.awaitCount("pods", 0)
	rig.Equal(t, "an output of the ended pod", string(agent().Call("GET", "/files/a/result", nil).Raw), brief+" uploaded")
	r.kubectl("create", "secret", "generic", "own", "--from-literal", "token="+rig.Token)
	r.helm("upgrade", "odin", chart, "--reuse-values", "--set", "tlsSecret=,operatorTokenSecret=own")
	r.await()
	r.URL = strings.Replace(r.URL, "https", "http", 1)
	rig.Failed(t, agent().Session("start"), "computer_disabled")
	rig.Failed(t, r.Call("GET", "/api/computer", nil), "unauthorized")
	rig.Equal(t, "with the operator's own Secret", r.With("Authorization", "Bearer "+rig.Token).Call("GET", "/api/computer", nil).HTTP, 200)
}

func TestTheChartRefusesWrongValues(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"store.size=1Gi":                        "set image to",
		"image=/srv/layout":                     "image",
		"image=a,replicas=2":                    "replicas",
		"image=a,config.web.api_token=password": "api_token",
	} {
		said, err := exec.Command("helm", "template", chart, "--set", values).CombinedOutput()
		rig.Equal(t, values+" is refused", err != nil, true)
		rig.Contains(t, string(said), want)
	}
}

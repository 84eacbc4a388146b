// Package deploy checks the files beside it, as far as that goes without a container engine or a running systemd.
package deploy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"dentinel/conf"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// withSecrets moves to a copy of this folder in which make-secrets has run.
func withSecrets(t *testing.T) {
	t.Helper()
	peertest.Tool(t, "openssl", "openssl")
	dir := t.TempDir()
	must.Succeed(t, os.CopyFS(dir, os.DirFS(".")))
	t.Chdir(dir)
	must.Succeed(t, os.RemoveAll(".env"))
	peertest.Run(t, "./make-secrets")
}

func TestTheClusterSyncsAndNeedsTLSAndALogin(t *testing.T) {
	withSecrets(t)
	env, err := os.ReadFile(".env")
	must.Succeed(t, err)
	t.Chdir("cluster")
	o, err := server.ProcessConfigFile("nats.conf")
	must.Succeed(t, err)
	if !o.SyncAlways || o.TLSConfig == nil || o.Cluster.TLSConfig == nil || len(o.Routes) != 3 {
		t.Errorf("%+v", o)
	}
	if len(o.Users) != 1 || !strings.Contains(string(env), "NATS_PASSWORD="+o.Users[0].Password+"\n") {
		t.Error("the servers and their clients have different passwords")
	}
}

func TestComposeGivesEachServiceSettingsThatLoad(t *testing.T) {
	compose := peertest.Tool(t, "docker-compose", "docker-compose")
	withSecrets(t)
	for _, c := range []struct {
		service  string
		cluster  bool
		workers  int
		replicas int
	}{{"node", false, 1, 1}, {"node", true, 0, 3}, {"worker", true, 1, 3}} {
		t.Run(c.service, func(t *testing.T) {
			args := []string{"--file", "compose.yaml"}
			if c.cluster {
				args = append(args, "--file", "compose.cluster.yaml")
			}
			var project struct{ Services map[string]service }
			must.Succeed(t, json.Unmarshal([]byte(peertest.Run(t, compose, append(args, "config", "--format", "json")...)),
				&project))
			s := project.Services[c.service].settings(t)
			if s.Analysis.Workers != c.workers || s.NATS.Replicas != c.replicas ||
				c.cluster != (s.NATS.TLS != nil && s.NATS.Password != "") {
				t.Errorf("%+v", s)
			}
			if c.service == "node" && (len(s.Destinations) != 1 || s.Destinations[0].Address != "orthanc:4242") {
				t.Errorf("%+v", s.Destinations)
			}
		})
	}
}

type service struct {
	Environment map[string]string
	Volumes     []struct{ Source, Target string }
}

// settings loads what the program would find in the container.
func (s service) settings(t *testing.T) *conf.Settings {
	t.Helper()
	mounts := map[string]string{}
	for _, volume := range s.Volumes {
		mounts[volume.Target] = volume.Source
	}
	for name, value := range s.Environment {
		if source, mounted := mounts[value]; mounted {
			value = source
		}
		t.Setenv(name, value)
	}
	var file string
	if folder, mounted := mounts["/etc/dentinel"]; mounted {
		file = filepath.Join(folder, "dentinel.yaml")
	}
	settings, err := conf.Load(file)
	must.Succeed(t, err)
	return settings
}

func TestAlertRules(t *testing.T) {
	promtool := peertest.Tool(t, "promtool", "prometheus")
	peertest.Run(t, promtool, "check", "rules", "prometheus/alerts.yml")
	peertest.Run(t, promtool, "test", "rules", "prometheus/alerts_test.yml")
}

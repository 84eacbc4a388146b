package released

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

// These are the jobs and logins of the sample data folder. The logins are good for nothing else.
const (
	signedJob     = "1cb53123e948fccf"
	heldJob       = "d280a386e2849e03"
	password      = "only phantoms are kept here"
	reporterToken = "dentinel_R56ZQK7LNX4VFTDPEVRPMOTTGQ"
	viewerToken   = "dentinel_3TPLZCVITI3NUV4ZYJFGKLYDGA"
)

// node is today's program, with the samples' settings and bank, and DCMTK as its destination.
type node struct {
	*nodetest.Node
	t      *testing.T
	pacs   *peertest.StoreSCP
	client *http.Client
}

// newNode also unpacks some entries of the samples into the node's folder.
func newNode(t *testing.T, entries ...string) *node {
	t.Helper()
	jar, err := cookiejar.New(nil)
	must.Succeed(t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	n := &node{nodetest.New(t, program(t)), t, peertest.StartStoreSCP(t, ""), &http.Client{Jar: jar, CheckRedirect: stay}}
	unpack(t, n.Dir, append(entries, "settings.yaml", "bank")...)
	n.Env = []string{"DENTINEL_DESTINATIONS_0_ADDRESS=" + n.pacs.Address}
	return n
}

// startSample runs a node on a copy of the sample data folder.
func startSample(t *testing.T) *node {
	t.Helper()
	n := newNode(t, "data")
	n.Start()
	return n
}

func (n *node) settings() string { return filepath.Join(n.Dir, "settings.yaml") }

// request takes a method and a path, such as "GET /healthz".
func (n *node) request(route, token, body string) (int, string) {
	n.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(n.t.Context(), method, "http://"+n.HTTP+path, strings.NewReader(body))
	must.Succeed(n.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := n.client.Do(request)
	must.Succeed(n.t, err)
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	must.Succeed(n.t, err)
	return response.StatusCode, string(reply)
}

// succeed is request for one that must succeed.
func (n *node) succeed(route, token, body string) string {
	n.t.Helper()
	status, reply := n.request(route, token, body)
	if status != http.StatusOK && status != http.StatusNoContent {
		n.t.Fatalf("%s answers %d: %.300s", route, status, reply)
	}
	return reply
}

// api calls the API as the reporter for reviews and signatures, and else as the administrator.
func (n *node) api(route, body string) string {
	n.t.Helper()
	token := reporterToken
	if !strings.HasSuffix(route, "/review") && !strings.HasSuffix(route, "/sign") {
		token = decode[struct{ Token string }](n.t, read(n.t, n.Dir, "data/console/local.json")).Token
	}
	return n.succeed(strings.Replace(route, " ", " /api/v1", 1), token, body)
}

// signIn starts a session for the console's pages.
func (n *node) signIn(name string) {
	n.t.Helper()
	response, err := n.client.PostForm("http://"+n.HTTP+"/login", url.Values{"name": {name}, "password": {password}})
	must.Succeed(n.t, err)
	must.Succeed(n.t, response.Body.Close())
	n.succeed("GET /session", "", "")
}

package peertest

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/google/renameio/v2"
)

// The client that a Provider knows.
const ClientID, ClientSecret = "dentinel", "plover: anvil+7731"

//go:embed provider.cjs
var providerScript []byte

// Provider is npm's oidc-provider. It demands PKCE, and replaces a refresh token at each use. To sign in, add
// ?as=SUBJECT to the address of its sign-in page.
type Provider struct {
	*Process
	Issuer string
	t      testing.TB
	people string
}

// Claims describe a person.
type Claims struct {
	Name     string   `json:"preferred_username"`
	FullName string   `json:"name"`
	Groups   []string `json:"groups"`
}

// StartProvider starts one with no people, and with TLS if there are certificates. NODE_PATH must lead to the package.
func StartProvider(t testing.TB, redirectURL string, c *Certificates) *Provider {
	t.Helper()
	node, dir, address := Node(t, "oidc-provider"), t.TempDir(), FreeAddress(t)
	// To a browser, localhost is another site than 127.0.0.1.
	p := &Provider{Issuer: "http://localhost:" + Port(address), t: t, people: filepath.Join(dir, "people.json")}
	settings := map[string]any{"people": p.people, "client": map[string]any{
		"client_id": ClientID, "client_secret": ClientSecret, "redirect_uris": []string{redirectURL},
	}}
	if c != nil {
		p.Issuer, settings["cert"], settings["key"] = "https://localhost:"+Port(address), c.CertFile, c.KeyFile
	}
	settings["issuer"] = p.Issuer
	p.write(filepath.Join(dir, "settings.json"), settings)
	p.SetPeople(map[string]Claims{})
	p.Process = Start(t, address, node, writeFile(t, filepath.Join(dir, "provider.cjs"), providerScript),
		filepath.Join(dir, "settings.json"))
	return p
}

// SetPeople replaces all that it knows, by their subjects.
func (p *Provider) SetPeople(people map[string]Claims) { p.write(p.people, people) }

func (p *Provider) write(path string, value any) {
	text, err := json.Marshal(value)
	if err == nil {
		err = renameio.WriteFile(path, text, 0o600)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}

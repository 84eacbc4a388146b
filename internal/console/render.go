package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"dentinel/internal/console/account"
	"dentinel/internal/node/admin"
)

//go:embed static templates openapi.yaml
var files embed.FS

// templates holds a set for each page, made of its own file and the shared ones.
// They are parsed at the first request, because every analysis starts this program anew.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/shared/*.html"))
	paths, _ := fs.Glob(files, "templates/*.html")
	sets := map[string]*template.Template{}
	for _, file := range paths {
		sets[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, file))
	}
	return sets
})

// page is what a template gets. A handler sets the first four fields.
type page struct {
	Title   string // never a patient's name, which would stay in the browser's history
	Section string // of the menu
	Data    any
	Flash   flash

	User   account.Account
	Status admin.Status
}

func (p page) SignedIn() bool      { return p.User.Name != "" && !p.User.Provisional }
func (p page) Administrator() bool { return p.User.Role == account.Administrator }
func (p page) Reporter() bool      { return p.User.Role == account.Reporter }

// Count is the number of scans in a state.
func (p page) Count(state admin.State) int { return p.Status.Scans[state] }

// May reports whether an action both applies to a scan and is open to the user.
func (p page) May(d admin.Detail, action admin.Action) bool {
	return has(d.Actions, action) && actionAccess[action].admits(p.User.Role)
}

func (r *request) render(status int, name string, p page) (err error) {
	if p.User = r.user; p.SignedIn() {
		if p.Status, err = r.console.Node.Status(r.Context()); err != nil {
			return err
		}
	}
	if p.Flash.Text == "" && !r.isPoll() {
		p.Flash = r.console.flashes.take(r.session)
	}
	var body bytes.Buffer
	if err := templates()[name].ExecuteTemplate(&body, "layout", p); err != nil {
		return err
	}
	return r.send(status, "text/html; charset=utf-8", body.Bytes())
}

func (r *request) show(name string, p page) error { return r.render(http.StatusOK, name, p) }

// showAgain shows a form as it was filled in, with what is wrong.
func (r *request) showAgain(name string, p page, err error) error {
	failure := r.explain(err)
	p.Flash = flash{Tone: "bad", Text: failure.Message}
	return r.render(failure.Status, name, p)
}

// finish ends a form's request at a page, which tells how it went.
func (r *request) finish(location, success string, err error) error {
	if err != nil {
		return r.tell(r.back(location), flash{Tone: "bad", Text: r.explain(err).Message})
	}
	return r.tell(location, flash{Tone: "good", Text: success})
}

func (r *request) tell(location string, message flash) error {
	r.console.flashes.put(r.session, message)
	return r.redirect(location)
}

// flash is a message for the next page that a session sees.
type flash struct {
	Tone, Text string
	Secret     string // a password or a token, shown this once
}

type flashes struct{ bySession sync.Map }

func (f *flashes) put(session string, message flash) { f.bySession.Store(session, message) }

func (f *flashes) take(session string) flash {
	value, _ := f.bySession.LoadAndDelete(session)
	message, _ := value.(flash)
	return message
}

func serveAsset(r *request) error {
	name := r.PathValue("name")
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		return notFound("there is no such file")
	}
	r.w.Header().Set("Cache-Control", "no-cache")
	r.w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(content)))
	http.ServeContent(r.w, r.Request, name, time.Time{}, bytes.NewReader(content))
	return nil
}

func serveOpenAPI(r *request) error {
	content, err := files.ReadFile("openapi.yaml")
	if err != nil {
		return err
	}
	return r.send(http.StatusOK, "application/yaml", content)
}

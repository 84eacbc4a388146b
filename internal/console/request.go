package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/review"
)

// request is a request with its reply, and with who made it.
type request struct {
	*http.Request
	w       http.ResponseWriter
	console *console
	user    account.Account
	session string
	claimed account.Person // for whom a directory has just vouched, during a sign-in
}

func (r *request) isAPI() bool  { return strings.HasPrefix(r.URL.Path, "/api/") }
func (r *request) isPoll() bool { return r.Header.Get(pollHeader) != "" && !r.isAPI() }

// isScript reports whether the request comes from a script of a page, which would follow a redirect without noticing.
func (r *request) isScript() bool { return r.isPoll() || r.Header.Get("Dentinel-Script") != "" }

func (r *request) id() string { return r.PathValue("id") }

func (r *request) from() string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

func (r *request) actor() admin.Actor { return admin.Actor{Name: r.user.Name, Address: r.from()} }

func (r *request) person() review.Person {
	return review.Person{Account: r.user.Name, Name: r.user.FullName, Address: r.from()}
}

// field returns a value of the form or the query.
func (r *request) field(name string) string { return strings.TrimSpace(r.FormValue(name)) }

// number returns a field that is a whole number, or 0 if it is empty.
func (r *request) number(name string) (int, error) {
	if r.field(name) == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(r.field(name), 10, 31)
	if err != nil {
		return 0, invalid("%s must be a whole number, 0 or more", name)
	}
	return int(n), nil
}

// flag returns a field that is true or false, or false if it is empty.
func (r *request) flag(name string) (bool, error) {
	on, err := strconv.ParseBool(r.field(name))
	if err != nil && r.field(name) != "" {
		return false, invalid("%s must be true or false", name)
	}
	return on, nil
}

func (r *request) checked(name string) bool { return r.field(name) != "" }

// decode reads a JSON body. An empty one leaves the value as it is.
func (r *request) decode(value any) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return unreadable(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(value); err != nil && !errors.Is(err, io.EOF) {
		return invalid("the body is not the JSON that this route takes (%v); see %s/openapi.yaml", err, api.Prefix)
	}
	if decoder.More() {
		return invalid("the body holds more than one JSON value")
	}
	return nil
}

func unreadable(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the request is larger than %d KiB", largestBody>>10)
	}
	return invalid("the request cannot be read: %v", err)
}

// json replies with a value, unless there was an error in getting it.
func (r *request) json(value any, err error) error {
	if err != nil {
		return err
	}
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice && v.IsNil() {
		value = []any{}
	}
	return r.writeJSON(http.StatusOK, value)
}

func (r *request) writeJSON(status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return r.send(status, "application/json", append(body, '\n'))
}

func (r *request) send(status int, contentType string, body []byte) error {
	r.w.Header().Set("Content-Type", contentType)
	r.w.WriteHeader(status)
	_, _ = r.w.Write(body) // It fails only if the caller has gone.
	return nil
}

func (r *request) noContent(err error) error {
	if err == nil {
		r.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (r *request) redirect(location string) error {
	if r.isScript() {
		r.w.Header().Set("Dentinel-Location", location)
		return r.noContent(nil)
	}
	http.Redirect(r.w, r.Request, location, http.StatusSeeOther)
	return nil
}

// back returns the page that the request came from, or else the fallback.
func (r *request) back(fallback string) string {
	if from, err := url.Parse(r.Referer()); err == nil && from.Host == r.Host {
		return ownPath(from.RequestURI(), fallback)
	}
	return fallback
}

// ownPath returns the location if no browser can take it for another site's, or else the fallback.
func ownPath(location, fallback string) string {
	if _, err := url.Parse(location); err != nil || !strings.HasPrefix(location, "/") ||
		strings.HasPrefix(location, "//") || strings.Contains(location, `\`) {
		return fallback
	}
	return location
}

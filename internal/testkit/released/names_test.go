package released

import (
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"dentinel/conf"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/pipeline/evidence"
)

// wantNames fails for each line of the release's list that today's names lack.
func wantNames(t *testing.T, list string, today []string) {
	t.Helper()
	slices.Sort(today)
	today = slices.Compact(today)
	for line := range strings.Lines(stored(t, list, strings.Join(today, "\n")+"\n")) {
		if name := strings.TrimSpace(line); !slices.Contains(today, name) {
			t.Errorf("%s: %q was released, and is gone", list, name)
		}
	}
}

func TestCommandsAndFlagsRemain(t *testing.T) {
	t.Parallel()
	wantNames(t, "commands.txt", commands(t))
}

var (
	subcommandLine = regexp.MustCompile(`(?m)^  ([a-z][\w-]*) +[A-Z]`)
	flagLine       = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`)
)

// commands lists a command, its flags and all below it, as its help shows them.
func commands(t *testing.T, path ...string) []string {
	command := strings.TrimSpace("dentinel " + strings.Join(path, " "))
	_, help, _ := strings.Cut(dentinel(t, append([]string{"help"}, path...)...), "Usage:\n")
	_, help, _ = strings.Cut(help, "\n\n")
	names := []string{command}
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		for flag := range strings.FieldsSeq(match[1] + " " + match[2]) {
			if match[3] != "" {
				flag += " VALUE"
			}
			names = append(names, command+" "+flag)
		}
	}
	for _, match := range subcommandLine.FindAllStringSubmatch(help, -1) {
		names = append(names, commands(t, append(slices.Clone(path), match[1])...)...)
	}
	return names
}

func TestSettingsRemain(t *testing.T) {
	wantNames(t, "settings.txt", keys(reflect.TypeFor[conf.Settings](), "key", ""))
}

func TestTheFieldsOfEvidenceJSONRemain(t *testing.T) {
	wantNames(t, "evidence-fields.txt", keys(reflect.TypeFor[evidence.Record](), "json", ""))
}

// keys lists the paths that a tag gives to the fields in a type, and the choices of each field that has some.
func keys(t reflect.Type, tag, parent string) (names []string) {
	switch t.Kind() {
	case reflect.Pointer:
		return keys(t.Elem(), tag, parent)
	case reflect.Slice, reflect.Map:
		return keys(t.Elem(), tag, parent+"[]")
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if key, _, _ := strings.Cut(field.Tag.Get(tag), ","); key != "" {
				path := strings.TrimPrefix(parent+"."+key, ".")
				names = append(append(names, path), keys(field.Type, tag, path)...)
				for choice := range strings.FieldsFuncSeq(field.Tag.Get("oneof"), func(r rune) bool { return r == ',' }) {
					names = append(names, path+" = "+choice)
				}
			}
		}
	}
	return names
}

// The console's own tests hold the API's routes and bodies to openapi.yaml.
func TestTheFieldsOfTheAPIRemain(t *testing.T) {
	t.Parallel()
	spec, err := openapi3.NewLoader().LoadFromData([]byte(startSample(t).api("GET /openapi.yaml", "")))
	must.Succeed(t, err)
	var names []string
	body := func(name string, content openapi3.Content) {
		if media := content["application/json"]; media != nil {
			names = append(names, fields(name, media.Schema)...)
		}
	}
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			route := method + " " + path
			for _, parameter := range operation.Parameters {
				names = append(names, fields(route+" "+parameter.Value.In+"."+parameter.Value.Name, parameter.Value.Schema)...)
			}
			if operation.RequestBody != nil {
				body(route+" request", operation.RequestBody.Value.Content)
			}
			for status, response := range operation.Responses.Map() {
				body(route+" "+status, response.Value.Content)
			}
		}
	}
	wantNames(t, "api-fields.txt", names)
}

// fields lists the path and type of each value in a schema, and its choices.
func fields(path string, ref *openapi3.SchemaRef) (names []string) {
	if ref == nil {
		return nil
	}
	schema := ref.Value
	for _, kind := range schema.Type.Slice() {
		names = append(names, path+" "+kind)
	}
	for _, choice := range schema.Enum {
		names = append(names, fmt.Sprint(path, " = ", choice))
	}
	for _, part := range schema.AllOf {
		names = append(names, fields(path, part)...)
	}
	for name, property := range schema.Properties {
		names = append(names, fields(path+"."+name, property)...)
	}
	return slices.Concat(names, fields(path+"[]", schema.Items), fields(path+"[]", schema.AdditionalProperties.Schema))
}

// A viewer may change nothing, so a route that exists answers with its content or a refusal.
func TestRoutesRemain(t *testing.T) {
	t.Parallel()
	n := startSample(t)
	n.signIn("viewer")
	values := strings.NewReplacer("{id}", signedJob, "static/{name}", "static/icon.svg", "{name}", "report.pdf", "{$}", "")
	for line := range strings.Lines(read(t, release, "routes.txt")) {
		route := strings.TrimSpace(line)
		status, _ := n.request(values.Replace(route), viewerToken, "")
		if status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
			t.Errorf("%s was released, and answers %d", route, status)
		}
		if route == "POST /logout" {
			n.signIn("viewer")
		}
	}
	// Without a login, every path would be refused alike.
	for _, route := range []string{"GET /nothing", "POST /nothing", "GET /api/v1/nothing"} {
		if status, _ := n.request(route, viewerToken, ""); status != http.StatusNotFound {
			t.Errorf("%s answers %d, so this test cannot tell that a route is gone", route, status)
		}
	}
}

var (
	metricType   = regexp.MustCompile(`(?m)^# TYPE (dentinel_.*)`)
	metricSample = regexp.MustCompile(`(?m)^(dentinel_\w+)\{(.*)\}`)
	metricLabel  = regexp.MustCompile(`\w+="[^"]*"`)
)

func TestMetricsRemain(t *testing.T) {
	t.Parallel()
	n := startSample(t)
	// A histogram shows only once it has a value.
	n.api("PUT /delivery", `{"paused": false}`)
	var text string
	peertest.Eventually(t, "a delivery to be timed", func() bool {
		_, text = n.Get("/metrics")
		return strings.Contains(text, `"delivery"`)
	})
	var names []string
	for _, match := range metricType.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	for _, match := range metricSample.FindAllStringSubmatch(text, -1) {
		for _, label := range metricLabel.FindAllString(match[2], -1) {
			if !strings.HasPrefix(label, "le=") {
				names = append(names, match[1]+"{"+label+"}")
			}
		}
	}
	wantNames(t, "metrics.txt", names)
}

package conf

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"dentinel/internal/testkit/peertest"
)

const minimal = `data_dir: ./data
dicom: {ae_title: DENTINEL, listen: "127.0.0.1:11112", quiet: 5s}
modalities:   # who may store
  - {ae_title: CBCT1, host: 127.0.0.1}
destinations:
  - name: pacs
    ae_title: ORTHANC
    address: "127.0.0.1:4242"
http: {listen: "127.0.0.1:8080"}
`

func load(t testing.TB, dir, text string) (*Settings, error) {
	t.Helper()
	path := filepath.Join(dir, "node.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func mustLoad(t *testing.T, dir, text string) *Settings {
	t.Helper()
	s, err := load(t, dir, text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func example(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("dentinel.example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestMinimalSettings(t *testing.T) {
	dir := t.TempDir()
	s := mustLoad(t, dir, minimal)
	want := Destination{
		Name: "pacs", AETitle: "ORTHANC", Address: "127.0.0.1:4242", Host: "127.0.0.1",
		Send: []string{"sr", "text_sr", "seg", "pdf", "image"}, Release: "auto",
	}
	if !reflect.DeepEqual(s.Destinations, []Destination{want}) {
		t.Errorf("destinations: %+v", s.Destinations)
	}
	if s.DataDir != Path(filepath.Join(dir, "data")) || s.DICOM.Quiet != 5*time.Second || s.DICOM.Commitment.Enabled ||
		s.DICOM.TLS != nil || s.NATS.URL != "" {
		t.Errorf("%+v", s)
	}

	windows := strings.ReplaceAll(minimal, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"the example": example(t), "CRLF": windows, "BOM": "\ufeff" + windows, "UTF-16": wide,
		"Windows-1252": "# Z\xfcrich \x96 west\r\n" + windows, "markers": "---\n" + minimal + "---\n",
		"padded titles": strings.NewReplacer("DENTINEL", `" DENTINEL  "`, "5s", "5 s").Replace(minimal),
	} {
		if got := mustLoad(t, dir, text); !reflect.DeepEqual(got, s) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestTheExampleShowsEveryKeyAndTheTrueDefaults(t *testing.T) {
	dir := t.TempDir()
	text := regexp.MustCompile(`(?m)^( *)#([a-z-]|  )`).ReplaceAllString(example(t), "$1$2")
	if err := os.WriteFile(filepath.Join(dir, "logo.png"), logoOf(40), 0o600); err != nil {
		t.Fatal(err)
	}
	all, defaults := mustLoad(t, dir, withCertificates(t, text)), mustLoad(t, dir, minimal)

	var check func(section reflect.Type)
	check = func(section reflect.Type) {
		for _, field := range keysOf(section) {
			key, inner := field.Tag.Get("key"), field.Type
			if !strings.Contains(text, key+":") {
				t.Errorf("the example lacks %s", key)
			}
			if inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
				inner = inner.Elem()
			}
			if inner.Kind() == reflect.Struct {
				check(inner)
			}
		}
	}
	check(reflect.TypeFor[Settings]())

	if config, err := all.DICOM.TLS.Config(); err != nil || config.ClientCAs == nil ||
		all.Scanner("export").CharacterSet != "ISO_IR 100" {
		t.Errorf("the examples were not read: %v", err)
	}
	all.DICOM.TLS, all.Folders, all.NATS = nil, nil, NATS{Replicas: all.NATS.Replicas, Lease: all.NATS.Lease}
	all.HTTP.TLS, all.HTTP.Hosts, all.Results.Institution, all.Bank.Dir = nil, nil, "", ""
	all.Results.Logo, all.HL7 = "", HL7{CharacterSet: all.HL7.CharacterSet}
	all.Audit, all.Viewer, all.SignIn.LDAP, all.SignIn.OIDC = Audit{}, defaults.Viewer, nil, nil
	all.Rewriter = Rewriter{Timeout: all.Rewriter.Timeout}
	all.Analysis.Runtime, all.Analysis.Bundle, all.Analysis.Assert = "", "", nil
	all.Storage.KeepScans, all.Storage.KeepResults = all.Storage.KeepScans-30*24*time.Hour, 0
	all.Modalities, all.Destinations = all.Modalities[:1], all.Destinations[:1]
	if !reflect.DeepEqual(all, defaults) {
		t.Errorf("the example shows\n%+v\nand the defaults are\n%+v", all, defaults)
	}
}

func TestTitlesStayAsTyped(t *testing.T) {
	for _, title := range []string{"0123", "1e3", "0x1F", "1.10", "NO", "2024-01-01", "CBCT 1", "cbct"} {
		s := mustLoad(t, t.TempDir(),
			fmt.Sprintf("modalities: [{ae_title: %s}]\ndestinations: [{name: a, url: 'http://a', modalities: [%[1]s]}]", title))
		if string(s.Modalities[0].AETitle) != title || !s.Destinations[0].Takes("pdf", title) {
			t.Errorf("%s became %s", title, s.Modalities[0].AETitle)
		}
	}
}

func TestVariablesWin(t *testing.T) {
	t.Setenv("DENTINEL_DICOM_AE_TITLE", "007")
	t.Setenv("DENTINEL_DATA_DIR", "elsewhere")
	t.Setenv("DENTINEL_RESULTS_UNIVERSAL_NUMBERS", "yes")
	t.Setenv("DENTINEL_DESTINATIONS_0_SEND", "pdf, source")
	t.Setenv("DENTINEL_DESTINATIONS_0_TLS_SERVER_NAME", "pacs")
	t.Setenv("DENTINEL_MODALITIES_1_AE_TITLE", "CBCT2")
	s := mustLoad(t, t.TempDir(), minimal)
	here, _ := filepath.Abs("elsewhere")
	if d := s.Destinations[0]; s.DICOM.AETitle != "007" || s.DataDir != Path(here) || !s.Results.UniversalNumbers ||
		!slices.Equal(d.Send, []string{"pdf", "source"}) || d.TLS.ServerName != "pacs" || s.Modalities[1].AETitle != "CBCT2" {
		t.Errorf("%+v", s)
	}
	t.Setenv("DENTINEL_DICOM_QUIET", "soon")
	if _, err := load(t, t.TempDir(), minimal); err == nil ||
		!strings.HasPrefix(err.Error(), `DENTINEL_DICOM_QUIET: dicom.quiet "soon"`) {
		t.Error(err)
	}
}

func TestFaultsNameLineKeyAndFix(t *testing.T) {
	const pacs = "destinations:\n  - name: pacs\n    ae_title: PACS\n    address: a:104\n    "
	const web = "destinations:\n  - name: web\n    "
	for text, want := range map[string]string{
		"dicom:\n  aetitle: A":        `line 2: "dicom.aetitle" is not a setting; the keys here are ae_title,`,
		"DICOM: {}":                   `line 1: "DICOM" is not a setting`,
		"drain: 1s\ndrain: 2s":        "line 2: drain is already set on line 1",
		"drain: 1s\n---\ndata_dir: a": "line 2: a second document",
		"# nothing":                   "holds no settings",
		"data_dir:\u00a0a\ndrain: 1s": "no-break spaces",
		"```yaml\ndrain: 1s\n```":     "remove the lines with",
		"storage: {keep_scans: 6m}":   "m means minutes",
		"analysis: {assert: [decay]}": `names "decay", which is no label`,
		"just words":                  "line 1: this is not a setting",
		"dicom:\n\tquiet: 5s": "line 2: found character that cannot start any token; " +
			".* indent with spaces",
		`data_dir: "C:\Users\x"`:                              "single quotes",
		"nats: {lease: 10ms}":                                 "1s or more",
		"data_dir: a\x01":                                     "save it as UTF-8",
		"dicom:\n  quiet:5s":                                  "line 1: dicom is a section; .* a space after the colon",
		"dicom:\n  quiet: 5":                                  `line 2: dicom.quiet "5" is not a time .* such as`,
		"dicom:\n  listen: 11112":                             `line 2: dicom.listen "11112" is not a host and a port`,
		"dicom:\n  listen: a:99999":                           "has no valid port",
		"dicom:\n  ae_title: [A]":                             "line 2: dicom.ae_title takes one value",
		"dicom:\n  ae_title: “A”":                             "curly quotes",
		"dicom: {ae_title: ABCDEFGHIJKLMNOPQ}":                "16 characters at most",
		"dicom:\n  tls:\n":                                    "line 2: dicom.tls.certificate is missing",
		"dicom: {tls: {certificate: a, key: b}}":              "dicom.tls has no usable certificate .*no such file",
		"analysis: {workers: 0}":                              "analysis.workers is 0, .* set nats.url",
		"analysis: {workers: -1}":                             "from 0 to 1000",
		"nats: {url: 'nats://a', replicas: 7}":                "from 1 to 5",
		"nats: {replicas: 3}":                                 "nats.url is missing",
		"nats: {url: 'nats://a', token: secret, username: a}": "unclear login",
		"http: {hosts: ['a.org:8080']}":                       "http.hosts .* without",
		"http: {tls: {certificate: a, key: b}}":               "http.tls has no usable certificate",
		"rewriter: {model: a}":                                "rewriter.url is missing",
		"rewriter: {url: 'localhost:8081'}":                   "rewriter.url is not a web address",
		"rewriter: {url: 'http://me:secret@a/v1'}":            "holds a login",
		"results: {institution: 'A\\B'}":                      "results.institution .* backslash",
		"analysis:\n  memory: 1,5GB":                          "line 2: analysis.memory .* with a unit",
		"storage: {reserve: 100}":                             "with a unit",
		"delivery: {retry_after: 1h}":                         "delivery.retry_max is shorter",
		"results: {universal_numbers: maybe}":                 "neither true nor false",
		"nats: {url: 'http://a'}":                             "nats.url is not a list of NATS servers",
		"nats: {credentials: a}":                              "nats.url is missing",

		"modalities: {ae_title: A}": "modalities is a list",
		"modalities:\n " +
			" - host: a": "line 2: modalities.0.ae_title is missing",
		"modalities:\n  - ae_title: " +
			"A\n    host:": "line 3: modalities.0.host has no value",
		"modalities: [{ae_title: A, host: 10.0.0.256}]": "is not an address, " +
			"a name or a CIDR range",
		"modalities:\n  - ae_title: " +
			"A\n  - ae_title: A": `line 3: modalities.1.ae_title "A" is taken`,
		"modalities: [{ae_title: A, " +
			"slice_direction: up}]": "modalities.0.slice_direction .*feet_to_head",
		"modalities: [{ae_title: A, " +
			"character_set: klingon}]": "modalities.0.character_set .*klingon",
		"modalities: [{ae_title: A, tls: {}}]": "use dicom.tls",
		"folders: [{name: a, path: data/in}]":  "overlaps data_dir",
		"dicom: {storage_commitment: {enabled: true}}": "give an address to " +
			"each modality",
		"dicom: {storage_commitment: {enabled: true}}\nmodalities: [{ae_title: A, address: 'a:1'}]": "line 2: .*add source",

		pacs + "send: [sr, jpeg]":                    `line 5: destinations.0.send "jpeg" is not known; use one of sr,`,
		pacs + "modalities: [CBCT]":                  `names "CBCT", which is no modality`,
		pacs + "modalities: []":                      "remove the key to serve all",
		pacs + "url: http://a":                       "line 2: destinations.0 needs one way",
		pacs + "password: secret":                    "only a DICOMweb url",
		pacs + "tls: {key: a}":                       "give both or neither",
		pacs + "tls: {ca: node.yaml}":                "finds no certificate",
		pacs + "\n  - {name: pacs, url: 'http://a'}": `line 6: destinations.1.name "pacs" is taken`,
		web + "url: https://me:secret@a/":            "holds a login",
		web + "url: a/dicom-web":                     "is not a web address",
		web + "url: http://a\n    tls: {}":           "use https",
		web + "url: http://a\n    password: secret":  "unclear login",
		web + "address: ':104'\n    ae_title: A":     "cannot be called",
	} {
		_, err := load(t, t.TempDir(), text)
		if got := fmt.Sprint(err); !regexp.MustCompile(want).MatchString(got) || strings.Contains(got, "\n") ||
			strings.Contains(got, "secret") {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestHostMatches(t *testing.T) {
	for host, want := range map[Host]bool{
		"": true, "127.0.0.1": true, "localhost": true, "127.0.0.0/8": true, "127.0.0.2": false,
		"10.0.0.0/8": false, "::1": false,
	} {
		if got := host.Matches(t.Context(), netip.MustParseAddr("::ffff:127.0.0.1")); got != want {
			t.Errorf("%q: %v", host, got)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(minimal)
	f.Add("destinations: [&a {name: a, url: 'https://a', send: [sr], tls: {}}, *a]\nlog: &b {level: *b}")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := load(t, dir, text); (s == nil) == (err == nil) {
			t.Fatal(s, err)
		}
	})
}

func TestTheManualsExamplesLoad(t *testing.T) {
	for _, page := range []string{"../docs/install.md"} {
		manual, err := os.ReadFile(page)
		examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
		if len(examples) == 0 {
			t.Fatalf("%s has no example: %v", page, err)
		}
		for _, example := range examples {
			mustLoad(t, t.TempDir(), withCertificates(t, example[1]))
		}
	}
}

func withCertificates(t *testing.T, text string) string {
	c := peertest.NewCertificates(t)
	return strings.NewReplacer("node.pem", c.CertFile, "node.key", c.KeyFile, "ca.pem", c.CAFile).Replace(text)
}

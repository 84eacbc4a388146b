// Package conf reads and checks the node's settings: defaults, then a YAML file, then DENTINEL_ variables.
// The file dentinel.example.yaml beside this package describes each key.
package conf

import (
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"
)

// Settings is everything that a site can set. Load returns only settings that passed every check.
type Settings struct {
	DataDir      Path          `key:"data_dir" default:"./data"`
	DICOM        DICOM         `key:"dicom"`
	Modalities   []Modality    `key:"modalities"`
	Folders      []Folder      `key:"folders"`
	Destinations []Destination `key:"destinations"`
	HL7          HL7           `key:"hl7"`
	Delivery     Delivery      `key:"delivery"`
	Analysis     Analysis      `key:"analysis"`
	Results      Results       `key:"results"`
	Rewriter     Rewriter      `key:"rewriter"`
	Bank         Bank          `key:"bank"`
	Storage      Storage       `key:"storage"`
	HTTP         HTTP          `key:"http"`
	SignIn       SignIn        `key:"sign_in"`
	Viewer       Viewer        `key:"viewer"`
	Audit        Audit         `key:"audit"`
	NATS         NATS          `key:"nats"`
	Log          Log           `key:"log"`
	Drain        time.Duration `key:"drain" default:"30s"`
}

// DICOM is how the node listens, and when it takes a series for complete.
type DICOM struct {
	AETitle         AETitle       `key:"ae_title" default:"DENTINEL"`
	Listen          Address       `key:"listen" default:"127.0.0.1:11112"`
	Quiet           time.Duration `key:"quiet" default:"5s"`
	IncompleteAfter time.Duration `key:"incomplete_after" default:"2m"`
	IdleTimeout     time.Duration `key:"idle_timeout" default:"1m"`
	MaxAssociations int           `key:"max_associations" default:"32"`
	MaxInstanceSize Bytes         `key:"max_instance_size" default:"4GiB"`
	TLS             *ServerTLS    `key:"tls"`
	Commitment      Commitment    `key:"storage_commitment"`
}

// Commitment is the Storage Commitment service.
type Commitment struct {
	Enabled bool          `key:"enabled" default:"false"`
	Timeout time.Duration `key:"timeout" default:"24h"`
}

// Scanner is what a site states about a scanner whose files leave it out or get it wrong.
type Scanner struct {
	SliceDirection string `key:"slice_direction" json:"slice_direction,omitzero"`
	Axes           string `key:"axes" json:"axes,omitzero"`
	CharacterSet   string `key:"character_set" json:"character_set,omitzero"`
}

// Modality is a peer that may store.
type Modality struct {
	AETitle AETitle    `key:"ae_title" json:"ae_title,omitzero" required:"true"`
	Host    Host       `key:"host" json:"host,omitzero"`
	Address Address    `key:"address" json:"address,omitzero"`
	TLS     *ClientTLS `key:"tls" json:"tls,omitzero"`
	Shadow  bool       `key:"shadow" json:"shadow,omitzero" default:"false"` // analysed, and never delivered
	Scanner
}

// Folder is a watched folder into which scanner software exports.
type Folder struct {
	Name   string        `key:"name" required:"true"`
	Path   Path          `key:"path" required:"true"`
	Quiet  time.Duration `key:"quiet" default:"10s"`
	Delete bool          `key:"delete_imported" default:"false"`
	Shadow bool          `key:"shadow" default:"false"`
	Scanner
}

// Destination is a peer that gets results: by C-STORE at Address, by STOW-RS at URL, or as a RIS at HL7.
type Destination struct {
	Name       string     `key:"name" json:"name,omitzero" required:"true"`
	AETitle    AETitle    `key:"ae_title" json:"ae_title,omitzero"`
	Address    Address    `key:"address" json:"address,omitzero"`
	Host       Host       `key:"host" json:"host,omitzero"`
	URL        string     `key:"url" json:"url,omitzero"`
	Username   string     `key:"username" json:"username,omitzero"`
	Password   string     `key:"password" json:"password,omitzero"`
	Token      string     `key:"token" json:"token,omitzero"`
	TLS        *ClientTLS `key:"tls" json:"tls,omitzero"`
	Send       []string   `key:"send" json:"send,omitzero" default:"sr,text_sr,seg,pdf,image" oneof:"sr,text_sr,seg,pdf,image,sections,source"` //nolint:lll // A tag cannot be split.
	Modalities []string   `key:"modalities" json:"modalities,omitzero"`
	Release    string     `key:"release" json:"release,omitzero" default:"auto" oneof:"auto,after_review"`
	// RejectReplaced has each replaced revision withdrawn by a rejection note, and hidden from queries.
	RejectReplaced bool `key:"reject_replaced" json:"reject_replaced,omitzero" default:"false"`

	HL7 Address `key:"hl7" json:"hl7,omitzero"`
	// These apply to a RIS alone. They fill MSH-5, MSH-6 and MSH-18, and an empty character set is UTF-8.
	Application  string `key:"application" json:"application,omitzero"`
	Facility     string `key:"facility" json:"facility,omitzero"`
	CharacterSet string `key:"character_set" json:"character_set,omitzero" oneof:"utf-8,iso-8859-1"`
}

// Source is the kind of object, in Destination.Send, that stands for the scan itself.
const Source = "source"

// AfterReview is the Destination.Release of a peer that gets only what a reporter has signed.
const AfterReview = "after_review"

// Place says where the destination is, without a URL's query, which may hold a secret.
func (d Destination) Place() string {
	if d.HL7 != "" {
		return "the RIS at " + string(d.HL7)
	}
	if d.URL != "" {
		root, _, _ := strings.Cut(d.URL, "?")
		return root
	}
	return fmt.Sprintf("%q at %s", d.AETitle, d.Address)
}

// Serves reports whether the destination has any business with scans from a modality or folder.
func (d Destination) Serves(sender string) bool {
	return d.Modalities == nil || slices.Contains(d.Modalities, sender)
}

// Takes reports whether objects of a kind that stem from a modality or folder go to the destination.
func (d Destination) Takes(kind, sender string) bool {
	return d.Serves(sender) && slices.Contains(d.Send, kind)
}

// Delivery bounds the wait for a peer, and the pause before another try, which doubles with each failure.
type Delivery struct {
	RetryAfter time.Duration `key:"retry_after" default:"2s"`
	RetryMax   time.Duration `key:"retry_max" default:"5m"`
	Timeout    time.Duration `key:"timeout" default:"2m"`
}

// Analysis is how scans are analysed.
type Analysis struct {
	Workers  int           `key:"workers" default:"1" min:"0"`
	Timeout  time.Duration `key:"timeout" default:"10m"`
	Memory   Bytes         `key:"memory" default:"6GiB"`
	Runtime  Path          `key:"onnxruntime"`
	Bundle   Path          `key:"bundle"`
	Provider string        `key:"provider" default:"cpu" oneof:"cpu,cuda"`
	Assert   []string      `key:"assert"`
}

// Results is how the result objects look.
type Results struct {
	UniversalNumbers bool   `key:"universal_numbers" default:"false"`
	FractionalSeg    bool   `key:"fractional_seg" default:"false"`
	Institution      string `key:"institution"` // heads the PDF, and is the verifying organisation of signed reports
	Logo             Path   `key:"logo"`        // a PNG or JPEG file for the head of the PDF
}

// Rewriter is the language model that rephrases drafts. Without a URL there is none.
type Rewriter struct {
	URL     string        `key:"url"` // the root of an OpenAI-compatible API, such as http://127.0.0.1:8081/v1
	Model   string        `key:"model"`
	Key     string        `key:"key"`
	Timeout time.Duration `key:"timeout" default:"1m"`
}

// Bank is the store of records from which the console completes a study's. Without a Dir there is none.
type Bank struct {
	Dir       Path   `key:"dir"`
	Authority string `key:"authority" default:"evidence" oneof:"evidence,bounded,full,none"`
}

// Storage is how the node uses its disk.
type Storage struct {
	Reserve     Bytes         `key:"reserve" default:"1GiB"`
	KeepScans   time.Duration `key:"keep_scans"`   // for ever if 0
	KeepResults time.Duration `key:"keep_results"` // likewise
}

// HTTP is where the console, the API, the metrics and the health checks are served.
type HTTP struct {
	Listen Address    `key:"listen" default:"127.0.0.1:8080"`
	TLS    *ServerTLS `key:"tls"`
	// names for the console besides localhost and IP addresses; lower case, without a port
	Hosts       []string      `key:"hosts"`
	SessionIdle time.Duration `key:"session_idle" default:"30m"`
	SessionMax  time.Duration `key:"session_max" default:"12h"`
}

// Audit is how long the audit log is kept, and where else its events go.
type Audit struct {
	Keep       time.Duration `key:"keep"`       // for ever if 0
	Repository Address       `key:"repository"` // takes syslog over TLS; none if empty
	TLS        *ClientTLS    `key:"tls"`
}

// NATS is the external server that dispatches work. Without a URL the node embeds one.
type NATS struct {
	URL         string        `key:"url"`
	Credentials Path          `key:"credentials"`
	Username    string        `key:"username"`
	Password    string        `key:"password"`
	Token       string        `key:"token"`
	TLS         *ClientTLS    `key:"tls"`
	Replicas    int           `key:"replicas" default:"1" max:"5"`
	Lease       time.Duration `key:"lease" default:"30s"`
}

// Log is what goes to standard error.
type Log struct {
	Level  string `key:"level" default:"info" oneof:"debug,info,warn,error"`
	Format string `key:"format" default:"text" oneof:"text,json"`
}

// Logger returns a logger that writes as the settings say.
func (l Log) Logger(w io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(l.Level)) // Load has checked it.
	options := &slog.HandlerOptions{Level: level}
	if l.Format == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// Scanner returns what is stated about a modality or folder.
func (s *Settings) Scanner(sender string) Scanner {
	for _, m := range s.Modalities {
		if string(m.AETitle) == sender {
			return m.Scanner
		}
	}
	for _, f := range s.Folders {
		if f.Name == sender {
			return f.Scanner
		}
	}
	return Scanner{}
}

// Shadowed reports whether a modality or folder is in shadow mode.
func (s *Settings) Shadowed(sender string) bool {
	return slices.ContainsFunc(s.Modalities, func(m Modality) bool { return m.Shadow && string(m.AETitle) == sender }) ||
		slices.ContainsFunc(s.Folders, func(f Folder) bool { return f.Shadow && f.Name == sender })
}

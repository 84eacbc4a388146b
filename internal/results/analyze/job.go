// Package analyze turns a scan into result files, for the analyze command and as the body of the node's child process.
package analyze

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/results/export"
	"dentinel/internal/results/llm"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/sr"
)

// Version is that of the request's and the outcome's JSON form.
const Version = 1

// JobCommand is the hidden subcommand that runs the request in a folder.
const JobCommand = "analyze-job"

// ExitDiskFull is the exit status of JobCommand after an error for which DiskFull holds.
const ExitDiskFull = 4

// DiskFull reports whether a job failed for want of room, which is no fault of its scan.
func DiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// The files of a folder, beside the result objects.
const (
	RequestFile  = "request.json"
	OutcomeFile  = "outcome.json"
	EvidenceFile = "evidence.json"
	ReportFile   = "report.txt"

	// Only a job has these.
	PublishedFile = "report.json"    // the report.Report that ReportFile spells out
	ViewFile      = "view.bin"       // for OpenView
	SourceFile    = "source.json"    // what a signed revision needs to know of the scan
	EmbeddingFile = "embedding.json" // a bank.Embedding, if the request names a bank

	VoxelsFile = "voxels.bin" // for picture.OpenVoxels, if the request asks for Voxels
	MeshesZip  = "meshes.zip" // if the request asks for the meshes of what is Stored

	RewriteFile = "rewrite.json" // a report.Rewriting, if the request names a rewriter
)

// Request asks for the analysis of one series.
type Request struct {
	Version int `json:"version"`
	// Instances with a relative path are in the request's folder.
	Instances []volume.Source `json:"instances"`

	// Seed, Revision, Predecessors and Time are as in sr.Options. They must not change when a job is tried again.
	Seed         string    `json:"seed"`
	Revision     int       `json:"revision"`
	Predecessors []Object  `json:"predecessors,omitempty"`
	Time         time.Time `json:"time"`

	// Identity is a person's correction, which takes the place of what the scan's header says.
	Identity *identity.Identity `json:"identity,omitempty"`
	// Reissue asks for new objects of a stored report, in place of an analysis.
	Reissue *Reissue `json:"reissue,omitempty"`
	// Voxels asks for the scan's voxels, in place of an analysis.
	Voxels bool `json:"voxels,omitempty"`
	// Stored asks for an export of stored results in one format, in place of an analysis.
	Stored *Stored `json:"stored,omitempty"`

	PossiblyIncomplete bool `json:"possibly_incomplete,omitempty"`
	// SliceDirection, Axes and Charset are as in volume.Options.
	SliceDirection string `json:"slice_direction,omitempty"`
	Axes           string `json:"axes,omitempty"`
	Charset        string `json:"charset,omitempty"`
	Universal      bool   `json:"universal,omitempty"`
	// Site and Sections are as in sr.Options.
	Site     sr.Site `json:"site,omitzero"`
	Sections bool    `json:"sections,omitempty"`
	// FractionalSeg is as in sr.Options.
	FractionalSeg bool `json:"fractional_seg,omitempty"`
	// Export lists formats of package export.
	Export []string `json:"export,omitempty"`
	// Assert switches on labels that the model leaves off.
	Assert []evidence.Label `json:"assert,omitempty"`
	// Provider is "cpu", which "" means too, or "cuda". Runtime and Bundle are as in model.Options.
	Provider string `json:"provider,omitempty"`
	Runtime  string `json:"runtime,omitempty"`
	Bundle   string `json:"bundle,omitempty"`
	// Bank is the folder of a retrieval bank, whose encoder then embeds the scan.
	Bank string `json:"bank,omitempty"`
	// Rewriter is the language model that rewrites the draft, if it has a URL.
	Rewriter llm.Config `json:"rewriter,omitzero"`
}

// State says how an analysis ended.
type State string

// The states. Refused and Failed come with a "Not analysed" report, if any header of the scan could be read.
const (
	Analysed State = "analysed"
	Refused  State = "refused" // the scan is at fault
	Skipped  State = "skipped" // it is not a dental scan
	Failed   State = "failed"  // the analysis is at fault
)

// Outcome is the answer to a Request.
type Outcome struct {
	Version int    `json:"version"`
	State   State  `json:"state"`
	Reason  string `json:"reason,omitempty"` // names no patient
	// LeftOut says what the series held beside the slices that were analysed, and which optional result could not be made.
	LeftOut []string `json:"left_out,omitempty"`
	Objects []Object `json:"objects,omitempty"`
	Stages  []Stage  `json:"stages,omitempty"` // of a scan that was analysed
}

// Stage is how long a part of an analysis took: read, model, inference, rewrite, results or embedding.
type Stage struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

// Object is a result object in the outcome's folder.
type Object struct {
	Kind              string `json:"kind"`
	File              string `json:"file"`
	SOPClassUID       string `json:"sop_class_uid"`
	SOPInstanceUID    string `json:"sop_instance_uid"`
	SeriesInstanceUID string `json:"series_instance_uid"`
}

// WriteRequest puts a request into a folder.
func WriteRequest(dir string, request Request) error {
	request.Version = Version
	return WriteJSON(dir, RequestFile, request)
}

// ReadOutcome returns the outcome in a folder. Where there is one, all its files are whole.
func ReadOutcome(dir string) (outcome Outcome, err error) {
	err = readVersioned(dir, OutcomeFile, &outcome, &outcome.Version)
	return outcome, err
}

func readVersioned(dir, name string, into any, version *int) error {
	if err := ReadJSON(dir, name, into); err != nil {
		return err
	}
	if *version != Version {
		return fmt.Errorf("%s has version %d, and this program reads version %d; restart the node after an upgrade",
			filepath.Join(dir, name), *version, Version)
	}
	return nil
}

// sources resolves the instances' paths against a folder.
func (r Request) sources(dir string) []volume.Source {
	sources := make([]volume.Source, len(r.Instances))
	for i, source := range r.Instances {
		if !filepath.IsAbs(source.Path) {
			source.Path = filepath.Join(dir, source.Path)
		}
		sources[i] = source
	}
	return sources
}

// Check returns an error for a setting whose value is not known.
func (r Request) Check() error {
	for _, label := range r.Assert {
		if !slices.Contains(evidence.Labels(), label) {
			return fmt.Errorf("unknown label %q to assert; spell it as evidence.json does, such as %s", label, evidence.Implant)
		}
	}
	if !slices.Contains([]string{"", "cpu", "cuda"}, r.Provider) {
		return fmt.Errorf("unknown provider %q; use cpu or cuda", r.Provider)
	}
	if err := export.Check(r.Export); err != nil {
		return err
	}
	if r.Rewriter.URL != "" {
		if err := r.Rewriter.Check(); err != nil {
			return err
		}
	}
	return r.volumeOptions().Check()
}

// Header returns a scan's header as the results are to have it.
func (r Request) Header(scanned *dicom.Dataset) *dicom.Dataset {
	if r.Identity == nil {
		return scanned
	}
	return r.Identity.Apply(scanned)
}

func (r Request) cuda() bool { return r.Provider == "cuda" }

func (r Request) volumeOptions() volume.Options {
	return volume.Options{SliceDirection: r.SliceDirection, Axes: volume.Axes(r.Axes), Charset: r.Charset}
}

// resultOptions derives the objects' UIDs from all that decides their content: the request, and the model or the reason
// for a refusal.
func (r Request) resultOptions(content string) sr.Options {
	seed := dicom.DeriveUID(r.Seed, content, r.SliceDirection+r.Axes, r.Charset,
		fmt.Sprint(r.Universal, r.PossiblyIncomplete, r.Assert, r.cuda()))
	if r.Site.Name != "" || r.Site.Logo != nil {
		seed = dicom.DeriveUID(seed, r.Site.Name, string(r.Site.Logo))
	}
	if r.FractionalSeg {
		seed = dicom.DeriveUID(seed, "fractional")
	}
	options := sr.Options{
		Seed: seed, Revision: r.Revision, Time: r.Time, Universal: r.Universal, Site: r.Site, Sections: r.Sections,
		FractionalSeg: r.FractionalSeg,
	}
	for _, o := range r.Predecessors {
		options.Predecessors = append(options.Predecessors, sr.Object{
			Kind: sr.Kind(o.Kind), SOPClassUID: o.SOPClassUID, SOPInstanceUID: o.SOPInstanceUID,
			SeriesInstanceUID: o.SeriesInstanceUID,
		})
	}
	return options
}

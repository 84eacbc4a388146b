package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"dentinel/internal/results/analyze"
	"dentinel/internal/results/llm"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// collectEarly lowers an analysis's peak memory. Its heap is a few large arrays with no pointers, so a collection costs
// little, and waiting for the heap to double would waste as much as the scan takes.
func collectEarly(*cobra.Command, []string) { debug.SetGCPercent(15) }

const axesUsage = "where the x, y and z of a wrong header really point, such as LPI for a scan that is upside down"

func analyzeCommand() *cobra.Command {
	var out string
	var labels []string
	var settings analyze.Request
	cmd := &cobra.Command{
		Use:   "analyze INPUT --out DIR",
		Short: "Analyse a folder, zip, multi-frame DICOM file or NIfTI file, with no network",
		Long: `Analyse a folder, zip, multi-frame DICOM file or NIfTI file, with no network.

DIR receives evidence.json, report.txt and, for DICOM input, the result objects as *.dcm.
--export adds meshes/*.stl and labels.nii.gz, for planning software.
Where INPUT holds several scans, each gets a folder in DIR.
Only --rewriter-url makes it use the network: it sends the draft's text there, and adds rewrite.json.`,
		Args:   cobra.ExactArgs(1),
		PreRun: collectEarly,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, label := range labels {
				settings.Assert = append(settings.Assert, evidence.Label(strings.TrimSpace(label)))
			}
			for i, format := range settings.Export {
				settings.Export[i] = strings.ToLower(strings.TrimSpace(format))
			}
			settings.Rewriter.APIKey = os.Getenv(llm.KeyVariable)
			if err := settings.Check(); err != nil {
				return exitError{exitUsage, err}
			}
			if _, err := os.Stat(args[0]); errors.Is(err, os.ErrNotExist) {
				return exitError{exitUsage, fmt.Errorf("%s does not exist; give the folder, zip or file of a scan", args[0])}
			}
			if out == "" {
				return exitError{exitUsage, errors.New("--out is empty; give a folder for the results")}
			}
			display := &progressDisplay{out: cmd.OutOrStdout(), terminal: term.IsTerminal(int(os.Stderr.Fd()))}
			defer display.clear()
			err := analyze.Path(cmd.Context(), args[0], out, analyze.Options{
				Settings: settings, Progress: display.progress, Done: display.done,
			})
			if _, refused := errors.AsType[analyze.RefusedError](err); refused {
				return exitError{exitRefused, err}
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "folder for the results")
	flags.StringVar(&settings.SliceDirection, "slice-direction", "",
		"where successive slices move, for a scan without positions: "+strings.Join(volume.Directions, ", "))
	flags.StringVar(&settings.Axes, "axes", "", axesUsage)
	flags.StringVar(&settings.Charset, "charset", "",
		`character set of a scan that names none, such as "ISO 2022 IR 149" or shift_jis; `+
			`"always shift_jis" overrules the scan's own`)
	flags.BoolVar(&settings.Universal, "universal", false,
		"show Universal tooth numbers beside the FDI ones in the pictures")
	flags.BoolVar(&settings.Sections, "sections", false, "also write the planning pages' sections as a DICOM series")
	flags.BoolVar(&settings.FractionalSeg, "fractional-seg", false,
		"write the segmentation as FRACTIONAL if rows times columns is no multiple of 8, as OHIF 3.13 needs")
	flags.StringSliceVar(&settings.Export, "export", nil,
		"also write the anatomy as stl (a mesh of each tooth, jaw and canal) or nifti (a label volume), parted by commas")
	flags.StringSliceVar(&labels, "assert", nil, "labels to report although the model leaves them off, parted by commas")
	flags.StringVar(&settings.Rewriter.URL, "rewriter-url", "",
		"chat API of a local language model that rewrites the draft, such as http://127.0.0.1:8081/v1; "+
			"its key is read from "+llm.KeyVariable)
	flags.StringVar(&settings.Rewriter.Model, "rewriter-model", "",
		"the language model's name, if the server holds several")
	flags.DurationVar(&settings.Rewriter.Timeout, "rewriter-timeout", llm.DefaultTimeout,
		"how long the language model may take over the report")
	addModelFlags(cmd, &settings)
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

// analyzeJobCommand is the node's child process.
func analyzeJobCommand() *cobra.Command {
	var check bool
	var settings analyze.Request
	cmd := &cobra.Command{
		Use:    analyze.JobCommand + " (DIR | --check)",
		Short:  "Answer the request in a folder",
		Hidden: true,
		PreRun: collectEarly,
		Args: func(cmd *cobra.Command, args []string) error {
			if check {
				return cobra.NoArgs(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if check {
				return analyze.CheckModel(settings)
			}
			err := analyze.RunJob(cmd.Context(), args[0])
			if analyze.DiskFull(err) {
				return exitError{analyze.ExitDiskFull, err}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "only open the model that the other flags name")
	addModelFlags(cmd, &settings)
	return cmd
}

func addModelFlags(cmd *cobra.Command, settings *analyze.Request) {
	flags := cmd.Flags()
	flags.StringVar(&settings.Runtime, "runtime", os.Getenv("DENTINEL_ANALYSIS_ONNXRUNTIME"),
		"path of the ONNX Runtime library, if not beside the program")
	flags.StringVar(&settings.Bundle, "bundle", "", "folder of a model to use in place of the built-in one")
	flags.StringVar(&settings.Provider, "provider", "cpu", "where the model runs: cpu or cuda")
}

// progressDisplay draws a bar or a spinner for the current stage on a terminal, and otherwise prints a line for each
// stage.
type progressDisplay struct {
	out      io.Writer
	terminal bool

	mutex sync.Mutex
	stage string
	bar   *progressbar.ProgressBar
}

func (d *progressDisplay) progress(stage string, steps int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if stage != d.stage {
		d.clear()
		if d.stage = stage; !d.terminal {
			_, _ = fmt.Fprintf(d.out, "%s...\n", stage)
			return
		}
		if steps == 0 {
			steps = -1 // a spinner
		}
		d.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(stage),
			progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionSetWidth(30))
	}
	if d.bar != nil {
		_ = d.bar.Add(1)
	}
}

func (d *progressDisplay) clear() {
	if d.bar != nil {
		_ = d.bar.Finish()
	}
	d.bar, d.stage = nil, ""
}

func (d *progressDisplay) done(r analyze.Result) {
	d.clear()
	lines := []string{fmt.Sprintf("%s: %s", r.State, r.Reason)}
	if r.State == analyze.Analysed {
		files := analyze.ReportFile + " and " + analyze.EvidenceFile
		if len(r.Objects) > 0 {
			files = fmt.Sprintf("%s, %s and %d DICOM objects", analyze.ReportFile, analyze.EvidenceFile, len(r.Objects))
		}
		lines = []string{fmt.Sprintf("wrote %s to %s", files, r.Dir)}
	}
	for _, what := range r.LeftOut {
		lines = append(lines, "left out "+what)
	}
	for _, line := range lines {
		_, _ = fmt.Fprintf(d.out, "%s: %s\n", r.Name, line)
	}
}

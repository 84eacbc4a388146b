package analyzetest

import (
	"fmt"
	"slices"
	"sync"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/dicom"
	"dentinel/internal/research/phantom"
	"dentinel/internal/results/analyze"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// example is a coarse phantom, with its truth in place of an analysis.
var example = sync.OnceValues(func() (*volume.Volume, *pipeline.Analysis) {
	jaws, grid := phantom.New(1, phantom.Sound), phantom.Field([3]int{110, 110, 84}, 1)
	record := jaws.Truth(grid)
	record.Model = evidence.Model{Name: "stand-in", Version: "1", Validation: "It repeats the truth of one phantom."}
	for i := range record.Findings {
		f := &record.Findings[i]
		f.ID, f.Confidence, f.Source = fmt.Sprint("f", i+1), 0.9, evidence.Measured
	}
	record = evidence.Project(record)
	// Shading the labels takes a tenth of the time of a simulated exposure.
	labels, scan := jaws.Anatomy(grid), &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}
	for i, label := range labels.Labels {
		switch label {
		case anatomy.Background, anatomy.LeftCanal, anatomy.RightCanal:
		case anatomy.LeftSinus, anatomy.RightSinus:
			scan.Voxels[i] = -1000
		case anatomy.Mandible, anatomy.Maxilla:
			scan.Voxels[i] = 700
		default:
			scan.Voxels[i] = 1600
		}
	}
	return scan, &pipeline.Analysis{
		Record: record, Report: report.Render(record), Anatomy: labels,
		Grey: anatomy.Grey{Air: -1000, Soft: 0, Dentine: 1500},
	}
})

// Record is what the zero Analysis finds. The caller must not change what it points to.
func Record() evidence.Record {
	_, analysis := example()
	return analysis.Record
}

// writePhantom writes the files of a real job. Only the patient and the study come from the scan.
func (a Analysis) writePhantom(dir string, request analyze.Request, header *dicom.Dataset) ([]analyze.Object, error) {
	voxels, analysis := example()
	if a.Findings != nil {
		record := analysis.Record
		record.Findings, record.Negatives = slices.Concat(record.Findings, a.Findings), nil
		analysis.Record = evidence.Project(record)
		analysis.Report = report.Render(analysis.Record)
	}
	scan := &volume.Scan{Volume: voxels, Header: header, Slices: []volume.Slice{
		{SOPClassUID: header.String(dicom.SOPClassUID), SOPInstanceUID: header.String(dicom.SOPInstanceUID)},
	}}
	objects, err := analyze.Results{Request: request, Scan: scan, Analysis: analysis, ForReview: true}.Write(dir)
	if err != nil || a.Rewriting.Sections == nil {
		return objects, err
	}
	return objects, analyze.WriteJSON(dir, analyze.RewriteFile, a.Rewriting)
}

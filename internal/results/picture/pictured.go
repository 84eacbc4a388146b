package picture

import (
	"slices"

	"dentinel/pipeline/evidence"
)

// Pictured returns the findings that get a mark on the panoramic view, and sections in the PDF. So that a widespread
// label does not hide the others, each jaw shows only its greatest bone loss, and no bracket.
func Pictured(record evidence.Record) []evidence.Finding {
	loss := func(f evidence.Finding) float64 { return f.Measurements[evidence.BoneLossMM] }
	greatest := map[bool]evidence.Finding{} // by whether the tooth is an upper one
	var pictured []evidence.Finding
	for _, f := range evidence.WithoutRepeats(record.Findings) {
		if !f.Label.Info().Widespread {
			pictured = append(pictured, f)
		} else if loss(f) > loss(greatest[f.Tooth.Upper()]) {
			greatest[f.Tooth.Upper()] = f
		}
	}
	return slices.DeleteFunc(append(pictured, greatest[true], greatest[false]), func(f evidence.Finding) bool {
		return f.Label == ""
	})
}

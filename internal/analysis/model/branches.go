package model

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"dentinel/pipeline/evidence"
)

// ViewsVersion changes whenever the views or the tokens of a scan do.
const ViewsVersion = 1

// Views say how a scan is cut for the branches. Sizes are in voxels, as x, y and z.
type Views struct {
	Preprocessing int `json:"preprocessing"`
	// EncoderSHA256 pins the network that the tokens came from.
	EncoderSHA256 string `json:"encoder_sha256"`
	// TeethSHA256 pins the tooth network, if each tooth's token ends with what that network saw of it.
	TeethSHA256 string  `json:"teeth_sha256,omitempty"`
	Tooth       [3]int  `json:"tooth"`
	ToothMargin float64 `json:"tooth_margin_mm"`
	Global      [3]int  `json:"global"`
	Relation    [3]int  `json:"relation"`
}

// Shape returns that of one example of a branch: its sides, its planes, and z, y and x.
func (v Views) Shape(kind evidence.Kind) []int64 {
	sides, planes, size := 1, 3, v.Tooth
	switch kind {
	case evidence.GlobalKind:
		planes, size = 2, v.Global
	case evidence.RelationKind:
		sides, planes, size = 2, 2, v.Relation
	}
	return append([]int64{int64(sides)}, shapeOf(planes, size)[1:]...)
}

// Branches are the networks that learned findings from reports: one for each kind of label, or fewer.
type Branches struct {
	Views Views `json:"views"`
	// Thresholds holds the labels that a branch decides in place of the measurement, with the chance from which each
	// holds.
	Thresholds map[evidence.Label]float64 `json:"thresholds"`
	// Labels lists the labels of each branch's logits, under the branch's name. See BranchLabels.
	Labels map[string][]evidence.Label `json:"labels,omitempty"`
}

// paperLabels is the order of the logits in a bundle that lists no labels. Released bundles rely on it, so it never
// changes, whatever labels are added.
var paperLabels = map[evidence.Kind][]evidence.Label{
	evidence.ToothKind: {
		evidence.Missing, evidence.Implant, evidence.Crown, evidence.Restoration, evidence.EndodonticTreatment,
		evidence.ProsthesisRelated, evidence.Impacted, evidence.Caries, evidence.RootRemnant, evidence.RootFracture,
		evidence.LesionRelated,
	},
	evidence.GlobalKind: {
		evidence.MaxillaPartiallyIncluded, evidence.MaxillaNotIncluded, evidence.SinusesNotIncluded,
		evidence.CondylesNotIncluded, evidence.Periodontitis, evidence.AtrophyMaxilla, evidence.AtrophyMandible,
		evidence.AtrophySevere, evidence.OsteolyticLesion, evidence.OsteoscleroticLesion, evidence.SinusPathology,
		evidence.PoorQuality,
	},
	evidence.RelationKind: {
		evidence.Tooth38CloseToCanal, evidence.Tooth48CloseToCanal, evidence.ToothCloseToCanal, evidence.LesionCloseToCanal,
		evidence.LeftCanalLingual, evidence.LeftCanalBuccal, evidence.RightCanalLingual, evidence.RightCanalBuccal,
	},
}

// BranchLabels returns the labels of a branch's logits: those that the manifest lists, or else the paper's.
func (m *Manifest) BranchLabels(kind evidence.Kind) []evidence.Label {
	if m.Branches != nil && m.Branches.Labels[BranchNames[kind]] != nil {
		return slices.Clone(m.Branches.Labels[BranchNames[kind]])
	}
	return slices.Clone(paperLabels[kind])
}

func (b *Branches) checkLabels() error {
	for _, name := range slices.Sorted(maps.Keys(b.Labels)) {
		for i, label := range b.Labels[name] {
			switch {
			case label.Kind() == 0:
				return fmt.Errorf("labels names the unknown label %q; it may need a later dentinel", label)
			case BranchNames[label.Kind()] != name:
				return fmt.Errorf("labels lists %s under %q, but it belongs to the %s branch",
					label, name, BranchNames[label.Kind()])
			case slices.Index(b.Labels[name], label) < i:
				return fmt.Errorf("labels lists %s twice", label)
			}
		}
	}
	return nil
}

// BranchNames name the branches, and their files.
var BranchNames = map[evidence.Kind]string{
	evidence.ToothKind: "tooth", evidence.GlobalKind: "global", evidence.RelationKind: "relation",
}

func branchFile(kind evidence.Kind) string { return BranchNames[kind] + ".onnx" }

// anatomical are the labels that say which positions exist and can be seen. The safety rules rest on them.
var anatomical = []evidence.Label{
	evidence.Missing, evidence.MaxillaNotIncluded, evidence.MaxillaPartiallyIncluded, evidence.SinusesNotIncluded,
}

// EncoderSHA256 is the checksum that branches pin: the encoder's, or the segmenter's where there is none.
func (m *Manifest) EncoderSHA256() string {
	if file := m.Segmenter.EncoderFile(); file != "" {
		return m.SHA256[file]
	}
	return m.SHA256[m.Segmenter.File]
}

// TeethSHA256 is the checksum of the bundle's own tooth network, or "" if it uses the built-in one.
func (m *Manifest) TeethSHA256() string { return m.SHA256[m.Fine[Teeth].File] }

// Decides reports whether a branch decides a label.
func (m *Manifest) Decides(label evidence.Label) bool {
	return m.Branches != nil && m.Branches.Thresholds[label] > 0
}

func (m *Manifest) checkBranches() error {
	v := m.Branches.Views
	sides := slices.Concat(v.Tooth[:], v.Global[:], v.Relation[:])
	switch {
	case v.Preprocessing != ViewsVersion:
		return fmt.Errorf("its branches have preprocessing %d, but this dentinel has %d; "+
			"make the data set and train them again", v.Preprocessing, ViewsVersion)
	case v.EncoderSHA256 != m.EncoderSHA256():
		return errors.New("its branches were trained behind another encoder; make the data set with this one, " +
			"and train them again")
	case v.TeethSHA256 != "" && v.TeethSHA256 != m.TeethSHA256():
		return errors.New("its branches were trained behind another tooth network; make the data set with this one, " +
			"and train them again")
	case slices.Min(sides) < 8 || slices.Max(sides) > 256 || v.ToothMargin < 0 || v.ToothMargin > 20:
		return errors.New("each side of a view must be from 8 to 256, and tooth_margin_mm from 0 to 20")
	}
	if err := m.Branches.checkLabels(); err != nil {
		return err
	}
	for _, label := range slices.Sorted(maps.Keys(m.Branches.Thresholds)) {
		switch threshold := m.Branches.Thresholds[label]; {
		case label.Kind() == 0:
			return fmt.Errorf("thresholds names the unknown label %q", label)
		case !slices.Contains(m.BranchLabels(label.Kind()), label):
			return fmt.Errorf("thresholds names %s, which is not among its branch's labels", label)
		case threshold <= 0 || threshold >= 1:
			return fmt.Errorf("the threshold of %s must lie between 0 and 1", label)
		case slices.Contains(anatomical, label):
			return fmt.Errorf("no branch may decide %s, which follows from the anatomy; take it out of thresholds", label)
		case slices.Contains(m.Denies, label):
			return fmt.Errorf("a branch decides %s, and only a measurement can rule a label out; take it out of denies", label)
		case m.SHA256[branchFile(label.Kind())] == "":
			return fmt.Errorf("it has no checksum for %q, which decides %s", branchFile(label.Kind()), label)
		}
	}
	return nil
}

// loadBranch opens one of the bundle's branches, if it has that one.
func (b *Bundle) loadBranch(kind evidence.Kind) error {
	file := branchFile(kind)
	if b.Branches == nil || b.SHA256[file] == "" {
		return nil
	}
	graph, err := b.read(b.options.Bundle, file)
	if err != nil {
		return err
	}
	n, err := openNetwork(graph, func(name string) bool { return name == "logits" }, b.options.CUDA)
	if err == nil {
		b.branches[kind] = n
		err = b.checkBranch(kind)
	}
	if err != nil {
		return blame(b.options.Bundle, fmt.Errorf("%s: %w", file, err))
	}
	return nil
}

func (b *Bundle) checkBranch(kind evidence.Kind) error {
	n := b.branches[kind]
	for i, input := range n.inputs {
		switch input.Name {
		case "view":
			if err := checkTensor(n.inputs[i:i+1], "view", append([]int64{1}, b.Branches.Views.Shape(kind)...)); err != nil {
				return err
			}
		case "position":
		case "tokens":
			encoder, err := b.Encoder()
			if err != nil {
				return err
			}
			if encoder == nil {
				return errors.New("it takes tokens, but the bundle has no encoder")
			}
		default:
			return fmt.Errorf("it takes the unknown tensor %q; export it again", input.Name)
		}
	}
	return checkTensor(n.outputs, "logits", []int64{1, int64(len(b.BranchLabels(kind)))})
}

// TakesTokens reports whether a branch looks at the structure tokens.
func (b *Bundle) TakesTokens(kind evidence.Kind) bool {
	return b.branches[kind] != nil && slices.Contains(names(b.branches[kind].inputs), "tokens")
}

// RunBranch returns the chance of each of a branch's BranchLabels. tokens has a row for each structure,
// and position is the row of the tooth that a tooth's view shows.
func (b *Bundle) RunBranch(kind evidence.Kind, view []int16, tokens [][]float32, position int) ([]float64, error) {
	n := b.branches[kind]
	if n == nil {
		return nil, fmt.Errorf("the bundle has no %s branch", BranchNames[kind])
	}
	values := make([]float32, len(view))
	for i, value := range view {
		values[i] = float32(value)
	}
	inputs := map[string]Tensor{
		"view":     {append([]int64{1}, b.Branches.Views.Shape(kind)...), values},
		"position": {[]int64{1}, []float32{float32(position)}},
	}
	if len(tokens) > 0 {
		inputs["tokens"] = Tensor{[]int64{1, int64(len(tokens)), int64(len(tokens[0]))}, slices.Concat(tokens...)}
	}
	outputs, err := n.run(inputs)
	if want := len(b.BranchLabels(kind)); err == nil && len(outputs[0].Values) != want {
		err = fmt.Errorf("it gave %d logits where %d are needed; export it again", len(outputs[0].Values), want)
	}
	if err != nil {
		return nil, blame(b.options.Bundle, fmt.Errorf("%s: %w", branchFile(kind), err))
	}
	var chances []float64
	for _, logit := range outputs[0].Values {
		if logit != logit {
			return nil, blame(b.options.Bundle, fmt.Errorf("%s gave no number; train it again", branchFile(kind)))
		}
		chances = append(chances, 1/(1+math.Exp(-float64(logit))))
	}
	return chances, nil
}

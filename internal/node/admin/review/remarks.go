package review

import (
	"bytes"
	"image/jpeg"
	"slices"
	"strings"

	"dentinel/internal/analysis/anatomy"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// Remark is what a reporter has said beside the findings: a denial, a region that they have read, or a note.
type Remark struct {
	ID     string `json:"id"`
	Op     Op     `json:"op"`
	Text   string `json:"text"`
	Author string `json:"author"`
	// Jaw and HasImage are a note's.
	Jaw      string `json:"jaw,omitempty"`
	HasImage bool   `json:"has_image,omitempty"`

	edit Edit
}

func (r Remark) negative() evidence.Negative {
	return evidence.Negative{Label: r.edit.Label, Tooth: r.edit.Tooth, Side: r.edit.Side}
}

const maxKeyImages = 8

func (c *correction) remark(s *step, text string) {
	c.remarks = append(c.remarks, Remark{c.idOf(s), s.Op, text, s.By.name(), s.Jaw, s.Image != nil, s.Edit})
}

// withdraw reports whether it removed a remark.
func (c *correction) withdraw(is func(Remark) bool) bool {
	count := len(c.remarks)
	c.remarks = slices.DeleteFunc(c.remarks, is)
	return len(c.remarks) < count
}

func (c *correction) deny(s *step) error {
	denied := evidence.Finding{Label: s.Label, Tooth: s.Tooth, Side: s.Side}
	if s.Label == evidence.Missing {
		return invalid("to say that a tooth is not missing, set it present")
	} else if err := checkPlace(denied); err != nil {
		return err
	}
	if s.Tooth != 0 {
		s.Side = ""
	}
	n := evidence.Negative{Label: s.Label, Tooth: s.Tooth, Side: s.Side}
	c.withdraw(func(r Remark) bool { return r.Op == Deny && r.negative() == n })
	c.remark(s, report.Deny(n))
	return nil
}

// checkDenial refuses one that the rest of the record contradicts, or that is of something out of view.
func checkDenial(n evidence.Negative, record evidence.Record) error {
	if i := slices.IndexFunc(record.Findings, func(f evidence.Finding) bool { return covers(n, f) }); i >= 0 {
		return invalid("the report says %q; first reject that", report.Describe(record.Findings[i]))
	}
	if !slices.Contains(record.Negatives, n) {
		return invalid("the report says that this place is not in the scan, or was not assessed; first correct that")
	}
	return nil
}

func (c *correction) read(s *step) error {
	if !slices.Contains(evidence.Regions(), s.Region) {
		return invalid("there is no region %.40q; use one of %v", s.Region, evidence.Regions())
	} else if s.Normal && s.Region == evidence.WholeVolume {
		return invalid("the whole volume cannot be called normal at once; deny a finding, or say so in the impression")
	}
	c.withdraw(func(r Remark) bool { return r.edit.Region == s.Region })
	text := "Read: the " + s.Region.Name()
	if s.Normal {
		text += ", with nothing abnormal"
	}
	c.remark(s, text+".")
	return nil
}

// note adds one, or rewords the one that the step names.
func (c *correction) note(s *step) error {
	if s.Text == "" {
		return invalid("a finding in your own words needs some text")
	} else if !slices.Contains([]string{"", "maxilla", "mandible"}, s.Jaw) {
		return invalid("there is no jaw %.40q; use maxilla or mandible, or leave it out", s.Jaw)
	}
	if s.Finding != "" {
		i := slices.IndexFunc(c.remarks, func(r Remark) bool { return r.ID == s.Finding && r.Op == Note })
		if i < 0 {
			return errNoFinding(s.Finding)
		}
		c.remarks[i].Text, c.remarks[i].Jaw, c.remarks[i].Author = s.Text, s.Jaw, s.By.name()
		return nil
	}
	if s.Image != nil && len(c.keyImages()) >= maxKeyImages {
		return invalid("a report takes at most %d key images; remove one, or leave this one out", maxKeyImages)
	}
	c.remark(s, s.Text)
	return nil
}

func checkKeyImage(file []byte) error {
	const most = 1024 // pixels
	size, err := jpeg.DecodeConfig(bytes.NewReader(file))
	if err == nil && size.Width == size.Height && size.Width <= most {
		if _, err := jpeg.Decode(bytes.NewReader(file)); err == nil {
			return nil
		}
	}
	return invalid("a key image must be a square JPEG file of at most %d pixels a side", most)
}

func (c *correction) keyImages() map[string][]byte {
	images := map[string][]byte{}
	for _, r := range c.remarks {
		if r.HasImage {
			images[r.ID] = r.edit.Image
		}
	}
	return images
}

// withRemarks adds those that a record's findings leave standing, and removes the limitations that they cover.
func (c *correction) withRemarks(record evidence.Record) evidence.Record {
	found := func(is func(evidence.Finding) bool) bool { return slices.ContainsFunc(record.Findings, is) }
	for _, r := range c.remarks {
		switch n := r.negative(); r.Op {
		case Note:
			record.Notes = append(
				record.Notes,
				evidence.Note{ID: r.ID, Text: r.Text, Author: r.Author, Jaw: r.Jaw, At: r.edit.At},
			)
		case Read:
			if r.edit.Region != evidence.Joints || !found(func(f evidence.Finding) bool {
				return f.Label == evidence.CondylesNotIncluded && f.Side == ""
			}) {
				record.Read = append(
					record.Read,
					evidence.ReadRegion{Region: r.edit.Region, Author: r.Author, Normal: r.edit.Normal},
				)
			}
		case Deny:
			isKnown := record.Teeth[evidence.Finding{Label: n.Label, Tooth: n.Tooth}.Position()].State != evidence.NotAssessed
			inView := len(
				evidence.Project(evidence.Record{Findings: record.Findings, Negatives: []evidence.Negative{n}}).Negatives,
			)
			if !isKnown || inView == 0 || found(func(f evidence.Finding) bool { return covers(n, f) }) {
				continue
			}
			if !slices.Contains(record.Negatives, n) {
				record.Negatives = append(record.Negatives, n)
			}
			// What lies outside the scan stays unknown, whoever has read the rest.
			record.NotAssessed = slices.DeleteFunc(record.NotAssessed, func(u evidence.Unassessed) bool {
				open := evidence.Finding{Label: u.Label, Tooth: u.Tooth, Side: u.Side}
				isSame := u.Label == n.Label && u.Tooth == n.Tooth && u.Side == n.Side
				return isSame || settles(n, open) && u.Reason != anatomy.OutOfView
			})
		}
	}
	if record.HasRead(evidence.WholeVolume) {
		record.NotAssessed = slices.DeleteFunc(record.NotAssessed, evidence.Unassessed.OfModel)
	}
	return record
}

// stands reports whether a remark is in a record that withRemarks made.
func (r Remark) stands(record evidence.Record) bool {
	return r.Op == Note || r.Op == Deny && slices.Contains(record.Negatives, r.negative()) ||
		slices.ContainsFunc(record.Read, func(read evidence.ReadRegion) bool { return read.Region == r.edit.Region })
}

// write replaces the impression. A line keeps its author for as long as nobody changes it.
func (c *correction) write(text, author string) {
	var lines []report.Sentence
	for line := range strings.SplitSeq(text, "\n") {
		written := report.Sentence{Text: strings.TrimSpace(line), Author: author}
		if i := slices.IndexFunc(c.lines, func(s report.Sentence) bool { return s.Text == written.Text }); i >= 0 {
			written = c.lines[i]
		}
		if written.Text != "" {
			lines = append(lines, written)
		}
	}
	if c.lines, c.impression = lines, (Words{}); text != "" {
		c.impression = Words{text, author}
	}
}

package validate

import (
	"fmt"
	"io"
	"strings"

	"dentinel/internal/text/table"
	"dentinel/pipeline/evidence"
)

// Result is all that a study measured.
type Result struct {
	// Cases names those that were scored, in the order of each ByCase.
	Cases    []string `json:"cases"`
	Patients int      `json:"patients"`
	Judge    string   `json:"judge"`
	// Systems are the models, and then the two controls.
	Systems     []Row        `json:"systems"`
	Differences []Difference `json:"differences"`
	Pathway     []Row        `json:"pathway"`
	Problems    []Problem    `json:"problems"`
	Notes       []string     `json:"notes"`
}

// Row is one system's scores. The text measures and Logical are against each case's first report.
type Row struct {
	Name          string                    `json:"name"`
	Set           Measure                   `json:"set"`
	Logical       Measure                   `json:"logical"`
	AllReferences Measure                   `json:"logical_all_references"`
	BLEU4         float64                   `json:"bleu4"`
	METEOR        float64                   `json:"meteor"`
	Aggregate     float64                   `json:"aggregate"`
	Classes       map[evidence.Label]Counts `json:"classes"`
	// Positions counts those that the reference calls present or absent: the same state, the other, and not assessed.
	Positions Counts `json:"positions"`
}

// Measure holds the mean precision and recall over the cases, and the harmonic mean of these two.
type Measure struct {
	Agreement
	F1     float64     `json:"f1"`
	ByCase []Agreement `json:"by_case"`
}

func (m *Measure) add(a Agreement, weight float64) {
	m.Agreement, m.ByCase = m.plus(a, weight), append(m.ByCase, a)
	m.F1 = m.Agreement.F1()
}

// Counts are a system's right and wrong claims, and the true ones that it did not make.
type Counts struct {
	Right  int `json:"right"`
	False  int `json:"false"`
	Missed int `json:"missed"`
}

func (c Counts) agreement() Agreement {
	return Agreement{share(c.Right, c.Right+c.False), share(c.Right, c.Right+c.Missed)}
}

// Difference is how much better one system is than another.
type Difference struct {
	System        string   `json:"system"`
	Against       string   `json:"against"`
	Set           Interval `json:"set"`
	Logical       Interval `json:"logical"`
	AllReferences Interval `json:"logical_all_references"`
}

// Problem says why a case was left out or refused.
type Problem struct {
	Case   string `json:"case"`
	Reason string `json:"reason"`
}

// Print writes the result as Markdown.
func (r *Result) Print(w io.Writer) error {
	lines := []string{
		fmt.Sprintf("Cases: %d. Patients: %d. Reports are judged by %s.\n", len(r.Cases), r.Patients, r.Judge),
	}
	for _, note := range r.Notes {
		lines = append(lines, "- "+note)
	}
	for _, p := range r.Problems {
		lines = append(lines, fmt.Sprintf("- %q: %s", p.Case, p.Reason))
	}
	lines = append(lines, "\n## Scores\n", r.scores().String())
	if len(r.Differences) > 0 {
		lines = append(lines, "## Differences in F1, with 95% intervals\n", r.differences().String())
	}
	lines = append(lines, "## By class: precision / recall / F1\n", r.classes().String(),
		"## Pathway of "+r.Systems[0].Name+"\n", r.pathway().String())
	_, err := io.WriteString(w, strings.Join(lines, "\n"))
	return err
}

func (r *Result) scores() table.Table {
	t := table.Of("", "Set precision", "Set recall", "Set-F1", "Logical precision", "Logical recall", "Logical F1",
		"Logical F1, all references",
		"BLEU-4", "METEOR", "Aggregate", "Positions right", "Positions wrong", "Positions not assessed")
	for _, s := range r.Systems {
		t.AddColumn(s.Name, s.Set.Precision, s.Set.Recall, s.Set.F1, s.Logical.Precision, s.Logical.Recall, s.Logical.F1,
			s.AllReferences.F1,
			s.BLEU4, s.METEOR, s.Aggregate, s.Positions.Right, s.Positions.False, s.Positions.Missed)
	}
	return t
}

func (i Interval) String() string {
	return fmt.Sprintf("%+.3f [%+.3f, %+.3f]", i.Difference, i.Low, i.High)
}

func (r *Result) differences() table.Table {
	t := table.Table{{"", "Set", "Logical", "Logical, all references"}}
	for _, d := range r.Differences {
		t = append(t, []any{d.System + " − " + d.Against, d.Set, d.Logical, d.AllReferences})
	}
	return t
}

func (r *Result) classes() table.Table {
	shown := r.Systems[:len(r.Systems)-1] // one control is enough here
	t := table.Table{{"Label", "True"}}
	for _, s := range shown {
		t[0] = append(t[0], s.Name)
	}
	for _, label := range evidence.Labels() {
		row, used := []any{label, shown[0].Classes[label].Right + shown[0].Classes[label].Missed}, false
		for _, s := range shown {
			c := s.Classes[label]
			cell := fmt.Sprintf("%.2f / %.2f / %.2f", c.agreement().Precision, c.agreement().Recall, c.agreement().F1())
			if c.Right+c.False == 0 {
				cell = "not claimed"
			}
			row, used = append(row, cell), used || c != Counts{}
		}
		if used {
			t = append(t, row)
		}
	}
	return t
}

func (r *Result) pathway() table.Table {
	t := table.Table{{"Candidate report", "Logical F1", "BLEU-4", "METEOR"}}
	for _, row := range r.Pathway {
		t = append(t, []any{row.Name, row.Logical.F1, row.BLEU4, row.METEOR})
	}
	return t
}

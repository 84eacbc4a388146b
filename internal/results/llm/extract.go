package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

const conventions = `An item has a label, a tooth, a side, a polarity and a span.
- label: one of %s.
- tooth: one two-digit FDI number for the first %d labels and for any_tooth_close_to_IAC, else 0. Give each ` +
	`tooth of a list, range or quadrant ` +
	`its own item. 3.6 means 36. Millimetres, ages and dates are not teeth.
- side: left, right or "". IAC is the mandibular canal.
- polarity: positive if stated, negative if denied, unknown if doubted or not assessable. A tooth said to be ` +
	`present is missing, negative. ` +
	`What the report does not mention gets no item, and neither do history, plans and advice.
- span: the words of the report that say it, copied exactly.
An "included" tooth is impacted, unless the scan's volume is meant. Reply with JSON alone: {"items": [...]}.`

const (
	extractTask = "List what this dental cone-beam CT report states. "
	reviewTask  = "Review the items that were extracted from this dental cone-beam CT report. " +
		"Check each one's support, polarity, tooth, " +
		"side and span. Correct what is wrong, drop what is unsupported, add what was missed, and return the whole list. "
)

type extracted struct {
	Items []struct {
		Span     string          `json:"span"`
		Label    evidence.Label  `json:"label"`
		Tooth    evidence.FDI    `json:"tooth"`
		Side     evidence.Side   `json:"side"`
		Polarity report.Polarity `json:"polarity"`
	} `json:"items"`
}

// Extract reads a report in two passes: the model lists what it states, and then reviews that list
// against the text. An item that its own span cannot support is moved to Removed.
// The reviewer may be the extractor; the paper uses a second model.
func Extract(ctx context.Context, extractor, reviewer *Client, text string) (report.Reading, error) {
	first, err := extractor.items(ctx, extractTask, text)
	if err != nil {
		return report.Reading{}, fmt.Errorf("extracting: %w", err)
	}
	listed, err := json.Marshal(first)
	if err != nil {
		return report.Reading{}, err
	}
	reviewed, err := reviewer.items(ctx, reviewTask, "Report:\n"+text+"\n\nItems:\n"+string(listed))
	if err != nil {
		return report.Reading{}, fmt.Errorf("reviewing: %w", err)
	}

	var statements []report.Statement
	var removed []report.Removal
	covered := make([]bool, len(text))
	for _, i := range reviewed.Items {
		s := report.Statement{
			Item: report.Item{Label: i.Label, Tooth: i.Tooth, Side: i.Side, Span: i.Span}, Polarity: i.Polarity,
		}
		at := locate(text, i.Span)
		if rule := fault(s, at != nil); rule != "" {
			removed = append(removed, report.Removal{Finding: s.Item, Rule: rule})
			continue
		}
		if s.Span = text[at[0]:at[1]]; s.Polarity == report.Unknown {
			s.Reason = "in doubt in the report"
		}
		for n := at[0]; n < at[1]; n++ {
			covered[n] = true
		}
		statements = append(statements, s)
	}
	reading := report.Assemble(statements, uncovered(text, covered))
	reading.Removed = append(reading.Removed, removed...)
	return reading, nil
}

func (c *Client) items(ctx context.Context, task, user string) (extracted, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	labels, err := json.Marshal(evidence.Labels())
	if err != nil {
		return extracted{}, err
	}
	format := json.RawMessage(`{"type": "json_schema", "json_schema": {"name": "items", "strict": true, "schema": {
		"type": "object", "additionalProperties": false, "required": ["items"], "properties": {"items": {"type": ` +
		`"array", "items": {
			"type": "object", "additionalProperties": false, "required": ["span", "label", "tooth", "side", "polarity"], ` +
		`"properties": {
				"span": {"type": "string"}, "label": {"enum": ` + string(labels) + `}, "tooth": {"type": "integer"},
				"side": {"enum": ["", "left", "right"]}, "polarity": {"enum": ["positive", "negative", "unknown"]}}}}}}}}`)
	system := task + fmt.Sprintf(conventions, labels, len(evidence.ToothKind.Labels()))
	answer, err := c.ask(ctx, system, user, 0, format)
	if err != nil {
		return extracted{}, err
	}
	// A server that ignores the schema may fence its JSON.
	answer = answer[max(0, strings.Index(answer, "{")):]
	var list extracted
	if json.NewDecoder(strings.NewReader(answer)).Decode(&list) != nil || list.Items == nil {
		return extracted{}, errors.New(
			"the reply is not the JSON that was asked for; use a larger model, or the built-in parser")
	}
	return list, nil
}

// locate finds a span in a text, whatever its white space.
func locate(text, span string) []int {
	words := strings.Fields(regexp.QuoteMeta(span))
	pattern, err := regexp.Compile(strings.Join(words, `\s+`))
	if err != nil || len(words) == 0 {
		return nil
	}
	return pattern.FindStringIndex(text)
}

// fault says why a statement cannot stand, or returns "".
func fault(s report.Statement, isVerbatim bool) string {
	takesTooth := s.Label.Kind() == evidence.ToothKind || s.Label == evidence.ToothCloseToCanal ||
		s.Label.Tooth() == s.Tooth
	switch {
	case !isVerbatim:
		return "the span is not in the report"
	case s.Label.Kind() == 0,
		!slices.Contains([]report.Polarity{report.Positive, report.Negative, report.Unknown}, s.Polarity),
		s.Side != "" && s.Side != evidence.Left && s.Side != evidence.Right:
		return "the label, side or polarity is not in the schema"
	case s.Tooth != 0 && (!s.Tooth.Valid() || !takesTooth):
		return "the label cannot have this tooth"
	case s.Tooth != 0 && !report.Names(s.Span, s.Tooth):
		return "the span does not name this tooth"
	}
	return ""
}

// uncovered lists the runs of text, line by line, that lie in no item's span.
func uncovered(text string, covered []bool) []string {
	masked := []byte(text)
	for i := range masked {
		if covered[i] {
			masked[i] = '\n'
		}
	}
	var runs []string
	for line := range strings.Lines(string(masked)) {
		if line = strings.Trim(line, " \t\r\n.,;"); strings.ContainsFunc(line, unicode.IsLetter) &&
			!strings.HasSuffix(line, ":") {
			runs = append(runs, line)
		}
	}
	return runs
}

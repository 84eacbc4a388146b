package llm

import (
	"context"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// RewritePrompt is the system message of every rewrite. The user's message is one section of a draft.
// A distilled rewriter is trained on these very words, so a change calls for training it again.
const RewritePrompt = `Rewrite this section of a dental cone-beam CT report as fluent, concise prose. ` +
	`Keep every statement, tooth number, side, denial, reason and measurement exactly, and keep the clinical terms. ` +
	`Add nothing: no advice, cause, degree, hedge or normal finding. Reply with the rewritten section alone, ` +
	`without its heading.`

// Rewritable lists the sections of a record's draft that are sent to be rewritten.
func Rewritable(record evidence.Record) []report.Section {
	var sections []report.Section
	for _, section := range report.Render(record).Sections {
		if section.Rewritable() {
			sections = append(sections, section)
		}
	}
	return sections
}

// Rewrite sends a record's draft, a section at a time and nothing else, and guards each reply.
// It cannot fail: a section without an accepted rewrite keeps its draft.
func (c *Client) Rewrite(ctx context.Context, record evidence.Record) report.Rewriting {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	rewriting := report.Rewriting{Model: c.config.Model}
	for _, section := range Rewritable(record) {
		draft := section.Text()
		// Digits cost a token each, so this is about twice what the draft itself takes.
		rewrite, err := c.ask(ctx, RewritePrompt, draft, 64+len(draft)*3/4, nil)
		attempt := report.Attempt{Title: section.Title, Draft: draft, Rewrite: rewrite, Verdict: report.Failed}
		if err != nil {
			attempt.Problems = []string{err.Error()}
		} else {
			attempt = report.Judge(record, section.Title, rewrite)
		}
		rewriting.Sections = append(rewriting.Sections, attempt)
	}
	return rewriting
}

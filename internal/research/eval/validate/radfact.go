package validate

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dentinel/internal/results/llm"
)

const (
	splitPrompt = `Split this dental CBCT report into propositions that can each be checked in the image. Write ` +
		`one to a line, and nothing else.
Give each tooth of a list or range its own proposition, but keep a bridge's span whole. Write teeth as ` +
		`two-digit FDI numbers.
Keep each side, degree, size, doubt and denial. Leave out headings, advice, and remarks about the report itself.`
	entailPrompt = `You compare dental CBCT reports. Say whether the hypothesis follows from the premises.
Tooth, structure, side, kind of finding, denial and any degree or size must all agree. What the premises do not ` +
		`mention does not follow.
Answer with one word: yes or no.`
)

var (
	bullet      = regexp.MustCompile(`^(?:[-*•]|\d+[.)])\s+`)
	dottedTooth = regexp.MustCompile(`\b(tooth|position) ([1-4])\.([1-8])\b`)
	yesOrNo     = regexp.MustCompile(`(?i)^\W*(?:(yes)|no)\b`)
)

// LanguageModel judges as RadFact does: it splits both reports into propositions, and asks of each whether it follows.
type LanguageModel struct {
	client  *llm.Client
	answers map[[2]string]string
	// Of the distinct questions, those whose answer was cut off, and those whose answer was neither yes nor no.
	cutOff, unclear map[[2]string]bool
}

// NewLanguageModel returns a judge that asks no question twice.
func NewLanguageModel(client *llm.Client) *LanguageModel {
	return &LanguageModel{client, map[[2]string]string{}, map[[2]string]bool{}, map[[2]string]bool{}}
}

func (m *LanguageModel) String() string {
	return fmt.Sprintf("a language model (%d questions; %d lists were cut off, and %d unclear answers count as no)",
		len(m.answers), len(m.cutOff), len(m.unclear))
}

// Entailed implements Judge. An equal proposition follows without asking.
func (m *LanguageModel) Entailed(ctx context.Context, premise, hypothesis Written) (float64, error) {
	given, err := m.split(ctx, premise.Text)
	if err != nil || len(given) == 0 {
		return 0, err
	}
	claimed, err := m.split(ctx, hypothesis.Text)
	if err != nil {
		return 0, err
	}
	entailed := 0
	for _, p := range claimed {
		follows := slices.Contains(given, p)
		if !follows {
			if follows, err = m.follows(ctx, given, p); err != nil {
				return 0, err
			}
		}
		if follows {
			entailed++
		}
	}
	return share(entailed, len(claimed)), nil
}

func (m *LanguageModel) split(ctx context.Context, text string) (all []string, _ error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	answer, err := m.ask(ctx, [2]string{splitPrompt, text})
	for line := range strings.Lines(strings.ToLower(answer)) {
		line = strings.TrimRight(bullet.ReplaceAllString(strings.Join(strings.Fields(line), " "), ""), ".")
		if line = dottedTooth.ReplaceAllString(line, "$1 $2$3"); line != "" && !strings.HasSuffix(line, ":") &&
			!slices.Contains(all, line) {
			all = append(all, line)
		}
	}
	return all, err
}

func (m *LanguageModel) follows(ctx context.Context, given []string, hypothesis string) (bool, error) {
	question := [2]string{entailPrompt, "Premises:\n" + strings.Join(given, "\n") + "\n\nHypothesis:\n" + hypothesis}
	answer, err := m.ask(ctx, question)
	word := yesOrNo.FindStringSubmatch(answer)
	if word == nil {
		m.unclear[question] = true
	}
	return word != nil && word[1] != "", err
}

func (m *LanguageModel) ask(ctx context.Context, question [2]string) (string, error) {
	if answer, asked := m.answers[question]; asked {
		return answer, nil
	}
	answer, err := m.client.Chat(ctx, question[0], question[1])
	if cut := errors.Is(err, llm.ErrCutOff); cut && question[0] == splitPrompt {
		m.cutOff[question] = true
	} else if err != nil && !cut {
		return "", fmt.Errorf("the judge gave no answer: %w", err)
	}
	m.answers[question] = answer
	return answer, nil
}

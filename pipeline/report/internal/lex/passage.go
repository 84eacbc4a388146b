package lex

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Passage is a sentence, a heading or an item of a list.
type Passage struct {
	Span
	OpensLine, Bulleted bool
}

var bullet = regexp.MustCompile(`^\s*(?:[-*•·–]|(?:[1-9]|10)[.)])[ \t]+`)

// Passages splits a text at full stops and at the ends of lines, unless a line was only wrapped.
func Passages(text string) []Passage {
	var all []Passage
	for _, line := range unwrappedLines(text) {
		marker := bullet.FindString(line.In(text))
		next := Passage{Span{line.Start + len(marker), 0}, true, marker != ""}
		for i := next.Start; i < line.End; i++ {
			if i == line.End-1 || endsSentence(text[next.Start:i+1], text[i+1:line.End]) {
				next.End = i + 1
				if next.Span = trimmed(text, next.Span); next.Start < next.End {
					all = append(all, next)
				}
				next = Passage{Span: Span{Start: i + 1}}
			}
		}
	}
	return all
}

func trimmed(text string, s Span) Span {
	s.Start = s.End - len(strings.TrimLeft(s.In(text), " \t\r\n"))
	s.End = s.Start + len(strings.TrimRight(s.In(text), " \t\r\n"))
	return s
}

func endsSentence(before, after string) bool {
	if !strings.HasSuffix(before, ".") {
		return false
	}
	next, _ := utf8.DecodeRuneInString(after)
	word := lastWord(before[:len(before)-1])
	switch {
	case Among(word, "e.g i.e approx ca cf vs dr incl"):
		return false
	case Among(word, "no nos n nr el elem"):
		next, _ = utf8.DecodeRuneInString(strings.TrimSpace(after))
		return !isDigit(next)
	}
	return unicode.IsSpace(next) || unicode.IsUpper(next) && len(word) > 1
}

func lastWord(text string) string {
	const longest = 32
	text = text[max(0, len(text)-longest):]
	return strings.ToLower(text[strings.LastIndexAny(text, " \t\n(")+1:])
}

func unwrappedLines(text string) []Span {
	var lines []Span
	previous := ""
	for start := 0; start < len(text); {
		end := len(text)
		if i := strings.IndexAny(text[start:], "\r\n"); i >= 0 {
			end = start + i
		}
		line := strings.TrimSpace(text[start:end])
		switch {
		case line == "":
		case previous != "" && wrapped(previous, line):
			lines[len(lines)-1].End = end
		default:
			lines = append(lines, Span{start, end})
		}
		previous, start = line, end+1
		if strings.HasPrefix(text[end:], "\r\n") {
			start++
		}
	}
	return lines
}

// wrapped reports whether a line breaks off in the middle of a sentence that the next line continues.
func wrapped(line, next string) bool {
	first, _ := utf8.DecodeRuneInString(next)
	if strings.ContainsAny(line[len(line)-1:], ".:") || bullet.MatchString(next) {
		return false
	}
	const longLine = 55
	return strings.ContainsAny(line[len(line)-1:], ",-") ||
		Among(lastWord(line), "the a an and or of on in at to with from tooth position positions no not is are") ||
		(unicode.IsLower(first) || isDigit(first) && lastWord(line) == "teeth") && len(line) > longLine/2 ||
		isDigit(first) && len(line) > longLine && !strings.Contains(next, ":")
}

package report

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A passage is a sentence, a heading or an item of a list.
type passage struct {
	span
	opensLine, bulleted bool
}

var bullet = regexp.MustCompile(`^\s*(?:[-*•·–]|(?:[1-9]|10)[.)])[ \t]+`)

// passages splits a text at full stops and at the ends of lines, unless a line was only wrapped.
func passages(text string) []passage {
	var all []passage
	for _, line := range unwrappedLines(text) {
		marker := bullet.FindString(line.in(text))
		next := passage{span{line.start + len(marker), 0}, true, marker != ""}
		for i := next.start; i < line.end; i++ {
			if i == line.end-1 || endsSentence(text[next.start:i+1], text[i+1:line.end]) {
				next.end = i + 1
				if next.span = trimmed(text, next.span); next.start < next.end {
					all = append(all, next)
				}
				next = passage{span: span{start: i + 1}}
			}
		}
	}
	return all
}

func trimmed(text string, s span) span {
	s.start = s.end - len(strings.TrimLeft(s.in(text), " \t\r\n"))
	s.end = s.start + len(strings.TrimRight(s.in(text), " \t\r\n"))
	return s
}

func endsSentence(before, after string) bool {
	if !strings.HasSuffix(before, ".") {
		return false
	}
	next, _ := utf8.DecodeRuneInString(after)
	word := lastWord(before[:len(before)-1])
	switch {
	case among(word, "e.g i.e approx ca cf vs dr incl"):
		return false
	case among(word, "no nos n nr el elem"):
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

func unwrappedLines(text string) []span {
	var lines []span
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
			lines[len(lines)-1].end = end
		default:
			lines = append(lines, span{start, end})
		}
		previous, start = line, end+1
		if strings.HasPrefix(text[end:], "\r\n") {
			start++
		}
	}
	return lines
}

func wrapped(line, next string) bool {
	first, _ := utf8.DecodeRuneInString(next)
	if strings.ContainsAny(line[len(line)-1:], ".:") || bullet.MatchString(next) {
		return false
	}
	const longLine = 55
	return strings.ContainsAny(line[len(line)-1:], ",-") ||
		among(lastWord(line), "the a an and or of on in at to with from tooth position positions no not is are") ||
		(unicode.IsLower(first) || isDigit(first) && lastWord(line) == "teeth") && len(line) > longLine/2 ||
		isDigit(first) && len(line) > longLine && !strings.Contains(next, ":")
}

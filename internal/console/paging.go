package console

import (
	"net/url"
	"strconv"
)

const pageSize = 25

// pager is the foot of a list.
type pager struct {
	First, Last, Total int
	Previous, Next     string // empty at either end
}

// offset is that of the page that was asked for. A page that is no number is the first.
func (r *request) offset() int {
	number, _ := r.number("page")
	return max(number-1, 0) * pageSize
}

func (r *request) pager(shown, total int) pager {
	offset := r.offset()
	p := pager{First: offset + 1, Last: offset + shown, Total: total}
	if offset > 0 {
		p.Previous = r.linkWith("page", strconv.Itoa(max(1, min(offset, total+pageSize-1)/pageSize)))
	}
	if p.Last < total {
		p.Next = r.linkWith("page", strconv.Itoa(offset/pageSize+2))
	}
	return p
}

// linkWith returns the first page of this list, with one field of its query set.
func (r *request) linkWith(name, value string) string {
	query := r.URL.Query()
	query.Del("page")
	query.Set(name, value)
	return (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
}

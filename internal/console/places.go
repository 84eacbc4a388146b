package console

import (
	"math"
	"strconv"
	"strings"

	"dentinel/internal/results/picture"
	"dentinel/pipeline/evidence"
)

// This file reads places of the patient from a query or a form.

// parseNumbers reads a list such as "1.5,-2", which must fill a slice.
func parseNumbers(name, text string, into []float64) error {
	parts := strings.Split(text, ",")
	for i := range into {
		number, err := strconv.ParseFloat(parts[min(i, len(parts)-1)], 64)
		if into[i] = number; err != nil || len(parts) != len(into) || !(math.Abs(number) <= 1e5) {
			return invalid("%s needs %d numbers, parted by commas", name, len(into))
		}
	}
	return nil
}

func (r *request) numbers(name string, into []float64) error {
	return parseNumbers(name, r.field(name), into)
}

func parseCaliper(name, text string) (evidence.Caliper, error) {
	var ends [6]float64
	err := parseNumbers(name, text, ends[:])
	return evidence.Caliper{evidence.Point(ends[:3]), evidence.Point(ends[3:])}, err
}

// cut reads a cut's direction, and the calipers that it is to hold.
func (r *request) cut() (picture.Cut, []evidence.Caliper, error) {
	const most = 8 // which is more than any finding has
	cut := picture.Cut(r.field("cut"))
	if !has(picture.Cuts, cut) || len(r.Form["caliper"]) > most {
		return cut, nil, invalid("a slice needs cut=across, along or axial, and takes up to %d of caliper=X,Y,Z,X,Y,Z", most)
	}
	var calipers []evidence.Caliper
	for _, text := range r.Form["caliper"] {
		caliper, err := parseCaliper("caliper", text)
		if err != nil {
			return cut, nil, err
		}
		calipers = append(calipers, caliper)
	}
	return cut, calipers, nil
}

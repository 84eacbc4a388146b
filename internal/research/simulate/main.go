// Command simulate writes phantoms with simulated seven-field records, from which a bank can be built.
package main

import (
	"bytes"
	"encoding/csv"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"

	"dentinel/internal/bank"
	"dentinel/internal/research/phantom"
	"dentinel/internal/volume"
)

func main() {
	out := flag.String("out", "site", "folder for scans/ and records.csv")
	count := flag.Int("phantoms", 50, "how many phantoms to write")
	first := flag.Int("first", 8001, "the seed of the first phantom")
	flag.Parse()
	log.SetFlags(0)
	if err := simulate(*out, *first, *count); err != nil {
		log.Fatal(err)
	}
}

func simulate(out string, first, count int) error {
	rows := [][]string{{"Filename"}}
	for _, field := range bank.Fields() {
		rows[0] = append(rows[0], string(field))
	}
	grid := phantom.Field([3]int{200, 200, 160}, 0.5)
	for seed := first; seed < first+count; seed++ {
		p, name := phantom.New(uint64(seed)), fmt.Sprint(seed)
		series := volume.SeriesOptions{Seed: "bank " + name, PatientName: "Phantom^" + name, PatientID: "PHANTOM-" + name}
		if err := volume.WriteSeries(filepath.Join(out, "scans", name), p.Scan(grid), series); err != nil {
			return err
		}
		record, row := visit(p.Truth(grid), rand.New(rand.NewPCG(uint64(seed), 0))), []string{name}
		for _, field := range bank.Fields() {
			row = append(row, record[field])
		}
		rows = append(rows, row)
	}
	var table bytes.Buffer
	if err := csv.NewWriter(&table).WriteAll(rows); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "records.csv"), table.Bytes(), 0o644)
}

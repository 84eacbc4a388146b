package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"dentinel/dimse"
	"dentinel/internal/dicom"
)

// pacs takes any object, and hands over those of the first association that ends in good order.
type pacs struct {
	server   *dimse.Server
	received chan inbox
}

// inbox is the Part 10 files of one association.
type inbox [][]byte

func startPACS(listener net.Listener, log *slog.Logger) *pacs {
	p := &pacs{received: make(chan inbox, 1)}
	p.server = &dimse.Server{Log: log, Accept: func(context.Context, dimse.Peer) (dimse.Services, error) {
		files := new(inbox)
		return dimse.Services{Store: files, Closed: func(cause error) {
			if cause == nil && len(*files) > 0 && len(p.received) == 0 {
				p.received <- *files
			}
		}}, nil
	}}
	go func() { _ = p.server.Serve(listener) }() // If it fails, the node says that it cannot deliver.
	return p
}

func (p *pacs) stop() { _ = p.server.Shutdown(context.Background()) }

func (*inbox) Accepts(string, string) bool { return true }

func (in *inbox) Store(_ context.Context, request *dimse.StoreRequest) error {
	var file bytes.Buffer
	if err := dicom.WriteMeta(&file, dicom.Meta{
		SOPClassUID: request.ClassUID, SOPInstanceUID: request.InstanceUID, TransferSyntax: request.Syntax,
	}); err != nil {
		return err
	}
	if _, err := io.Copy(&file, request.Data); err != nil {
		return err
	}
	*in = append(*in, file.Bytes())
	return nil
}

// show lists and keeps the objects, and returns the text of the narrative report among them.
func (d Demo) show(objects inbox) (string, error) {
	var report strings.Builder
	analysed := false
	for _, file := range objects {
		object, err := dicom.Read(bytes.NewReader(file))
		if err != nil {
			return "", err
		}
		d.say("  %-4s %-32s %6d kB", object.String(dicom.Modality), object.String(dicom.SeriesDescription), len(file)/1000)
		if err := d.keep(object.Dataset, file); err != nil {
			return "", err
		}
		switch object.Meta.SOPClassUID {
		case dicom.BasicTextSRStorage:
			writeContent(&report, object.Dataset)
		case dicom.Comprehensive3DSRStorage:
			analysed = true
		}
	}
	if !analysed {
		return report.String(), errors.New("the scan was not analysed")
	}
	return report.String(), nil
}

// keep also takes the PDF out of its object, for those who have no DICOM viewer.
func (d Demo) keep(object *dicom.Dataset, file []byte) error {
	if d.Keep == "" {
		return nil
	}
	if err := os.MkdirAll(d.Keep, 0o750); err != nil {
		return err
	}
	if pdf := object.Bytes(dicom.EncapsulatedDocument); pdf != nil {
		if err := os.WriteFile(filepath.Join(d.Keep, "report.pdf"), bytes.TrimRight(pdf, "\x00"), 0o600); err != nil {
			return err
		}
	}
	number, _ := object.Int(dicom.SeriesNumber)
	return os.WriteFile(filepath.Join(d.Keep, fmt.Sprintf("series-%d.dcm", number)), file, 0o600)
}

// writeContent prints an SR as a viewer would: a heading for each section, then its text.
func writeContent(w *strings.Builder, parent *dicom.Dataset) {
	for _, item := range parent.Items(dicom.ContentSequence) {
		if item.String(dicom.RelationshipType) != "CONTAINS" {
			continue
		}
		if item.String(dicom.ValueType) == "CONTAINER" {
			w.WriteString(strings.ToUpper(item.Item(dicom.ConceptNameCodeSequence).String(dicom.CodeMeaning)) + "\n")
			writeContent(w, item)
		} else {
			w.WriteString(strings.ReplaceAll(item.String(dicom.TextValue), "\r", "") + "\n\n")
		}
	}
}

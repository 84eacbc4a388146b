package console

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"net/http"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/results/picture"
	"dentinel/pipeline/evidence"
)

// The widths between which the reader zooms, in millimetres.
const narrowestFrame, widestFrame = 5, 600

func (c *console) openScan(r *request) (openScan, error) {
	job, err := c.Scans.Job(r.Context(), r.id())
	if err != nil {
		return openScan{}, err
	}
	if err := c.auditAccess(r, audit.View, job, ""); err != nil {
		return openScan{}, err
	}
	ctx := context.WithoutCancel(r.Context()) // Other requests wait for the same scan.
	return c.openScans.get(job.ID, func() (scan openScan, err error) {
		if scan.view, err = c.openView(ctx, job); err != nil {
			return scan, err
		}
		if scan.voxels, err = c.Scans.Voxels(ctx, job.ID); errors.Is(err, admin.ErrNotFound) {
			scan.lacking = "The node no longer has the scan."
		} else if err != nil {
			r.logFailure(err)
			scan.lacking = "The scan could not be opened, and the node's log says why."
		}
		return scan, nil
	})
}

// look reads which cut a request asks for. Its place is at=X,Y,Z, or else pan=X,Y in fractions of the panoramic view.
func (r *request) look(view *picture.View) (look picture.Look, err error) {
	var pan [2]float64
	var width [1]float64
	if r.field("pan") == "" {
		err = r.numbers("at", look.At[:])
	} else if err = r.numbers("pan", pan[:]); err == nil {
		look.At = view.PointAt(min(max(pan[0], 0), 1), min(max(pan[1], 0), 1))
	}
	var badCut error
	look.Cut, look.Calipers, badCut = r.cut()
	err = cmp.Or(err, badCut, r.numbers("width", width[:]))
	look.WidthMM = min(max(width[0], narrowestFrame), widestFrame)
	return look, err
}

// frame answers with 16-bit grey values in little endian, and describes them in a header.
func (c *console) frame(r *request) error {
	scan, err := c.openScan(r)
	if err != nil {
		return err
	}
	look, err := r.look(scan.view)
	if err != nil {
		return err
	}
	frame, err := scan.view.Frame(scan.voxels, look)
	if err != nil {
		return err
	}
	x, y, _ := scan.view.Locate(look.At)
	description, err := json.Marshal(struct {
		picture.Frame
		At      evidence.Point `json:"at"`
		Pan     [2]float64     `json:"pan"`
		Lacking string         `json:"lacking"`
	}{frame, look.At, [2]float64{x, y}, scan.lacking})
	if err != nil {
		return err
	}
	body, err := binary.Append(nil, binary.LittleEndian, frame.Greys)
	if err != nil {
		return err
	}
	r.w.Header().Set("Dentinel-Frame", string(description))
	return r.send(http.StatusOK, "application/octet-stream", body)
}

// captureKeyImage draws the frame that a form describes, as the reporter saw it.
func (c *console) captureKeyImage(r *request, line *evidence.Caliper) ([]byte, *evidence.Point, error) {
	scan, err := c.openScan(r)
	if err != nil {
		return nil, nil, err
	}
	var window [2]float64
	look, err := r.look(scan.view)
	if err := cmp.Or(err, r.numbers("window", window[:])); err != nil {
		return nil, nil, err
	}
	frame, err := scan.view.Frame(scan.voxels, look)
	if err != nil {
		return nil, nil, err
	}
	if line != nil {
		look.Calipers = append(look.Calipers, *line)
	}
	image, err := frame.KeyImage(window[0], max(window[1], 1), look.Calipers)
	return image, &frame.Centre, err
}

func (c *console) keyImage(r *request) error {
	detail, err := c.viewDetail(r)
	if err != nil {
		return err
	}
	image, err := c.reviews.KeyImage(r.Context(), detail.ID, r.PathValue("name"))
	if err != nil {
		return err
	}
	return r.send(http.StatusOK, "image/jpeg", image)
}

package doctor

import (
	"context"

	"dentinel/internal/analysis/model"
	"dentinel/internal/bank"
	"dentinel/internal/dicom/codec"
	"dentinel/internal/node/worker"
)

// analysis tries the runtime with the built-in model first, which tells its faults from a bundle's.
func (d Doctor) analysis(ctx context.Context) []Finding {
	settings := d.Settings.Analysis
	builtIn := &worker.Worker{Program: d.Program, Settings: settings}
	builtIn.Settings.Bundle = ""
	runtime := Failed.unless("runtime", builtIn.Check(ctx), "ONNX Runtime loads, on %s", settings.Provider)
	if runtime.Verdict == Failed && settings.Workers == 0 {
		runtime = OK.on("runtime", "not needed here, as analysis.workers is 0")
		settings.Bundle = ""
	}

	m, err := model.Inspect(string(d.Settings.Analysis.Bundle))
	if err == nil && settings.Bundle != "" && runtime.Verdict == OK {
		err = (&worker.Worker{Program: d.Program, Settings: settings}).Check(ctx)
	}
	if err != nil {
		return []Finding{runtime, Failed.on("model", "%v; to use the built-in model, remove analysis.bundle", err)}
	}
	return []Finding{runtime, OK.on("model", "%s %s matches its checksums", m.Name, m.Version)}
}

func (Doctor) codecs(context.Context) (findings []Finding) {
	for _, c := range []struct {
		name    string
		library *codec.Library
	}{{"JPEG 2000", codec.OpenJPEG}, {"JPEG-LS", codec.CharLS}} {
		if err := c.library.Load(); err != nil {
			findings = append(findings,
				Warning.on("codec", "%v, so scanners cannot send %s; install it, and restart the node", err, c.name))
		} else {
			findings = append(findings, OK.on("codec", "%s: its library loads", c.name))
		}
	}
	return findings
}

func (d Doctor) bank(context.Context) []Finding {
	if d.Settings.Bank.Dir == "" {
		return nil
	}
	b, err := bank.Open(string(d.Settings.Bank.Dir))
	if err != nil {
		return []Finding{Warning.on("bank", "%v", err)}
	}
	return []Finding{OK.on("bank", "%d records in %s", len(b.Cases), d.Settings.Bank.Dir)}
}

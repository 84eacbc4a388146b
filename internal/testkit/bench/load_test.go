package bench

import (
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/volume"
)

// The clock starts after the import.
const simpleITK = `
import sys, time, SimpleITK
start = time.perf_counter()
reader = SimpleITK.ImageSeriesReader()
reader.SetFileNames(reader.GetGDCMSeriesFileNames(sys.argv[1]))
assert reader.Execute().GetSize() == (800, 800, 400)
print(f"{time.perf_counter() - start}s")`

func BenchmarkLoad(b *testing.B) {
	plain, lossless := large()
	for _, scan := range [][2]string{{"plain", plain}, {"lossless", lossless}} {
		form, dir := scan[0], scan[1]
		trial(b, form+"/dentinel", func(b *testing.B) time.Duration {
			debug.FreeOSMemory() // The others must get fresh pages too.
			return timed(func() {
				input := must.Get(volume.Discover(b.Context(), dir))
				defer input.Close()
				must.Get(must.Get(volume.PlanSeries(b.Context(), input.Series[0].Sources, volume.Options{})).Load(b.Context(), nil))
			})
		})
		trial(b, form+"/dcm2niix", func(b *testing.B) time.Duration {
			// Its output goes to memory, so that no disk slows it.
			out := must.Get(os.MkdirTemp("/dev/shm", "dentinel-bench-"))
			defer func() { must.Do(os.RemoveAll(out)) }()
			return timed(func() { peertest.Run(b, peertest.Tool(b, "dcm2niix", "dcm2niix"), "-z", "n", "-o", out, dir) })
		})
		trial(b, form+"/simpleitk", func(b *testing.B) time.Duration {
			return must.Get(time.ParseDuration(
				strings.TrimSpace(peertest.Run(b, peertest.Python(b, "SimpleITK"), "-c", simpleITK, dir))))
		})
	}
}

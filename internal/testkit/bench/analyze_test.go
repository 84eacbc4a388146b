package bench

import (
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime/debug"
	"sync"
	"syscall"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/must"
)

// head is a phantom's jaws in the lower front of a skull, over a spine.
var head = sync.OnceValue(func() string {
	field := phantom.Field([3]int{768, 768, 576}, 0.3)
	field.Origin = r3.Add(field.Origin, r3.Vec{Y: -12, Z: 22})
	scan, random := phantom.New(1).Scan(field), rand.New(rand.NewPCG(1, 1))
	for o, grey := range scan.Voxels {
		p := scan.At(o)
		skull := r3.Norm(r3.Vec{X: p.X / 76, Y: (p.Y - 55) / 95, Z: (p.Z - 105) / 62})
		neck := math.Hypot(p.X, p.Y-75)
		switch {
		case skull < 1 && skull > 0.92, skull > 1 && neck > 8 && neck < 17 && p.Z < 50:
			grey = 1000
		case grey < -500 && (skull < 1.06 || neck < 55 && p.Z < 90):
			grey = 30
		default:
			continue
		}
		scan.Voxels[o] = grey + int16(random.IntN(160)) - 80
	}
	return write("head", scan, false)
})

func BenchmarkAnalyze(b *testing.B) {
	for _, name := range []string{"jaws", "head"} {
		for whose, program := range programs(b) {
			trial(b, name+"/"+whose, func(b *testing.B) time.Duration {
				if name == "head" {
					return analyze(b, program, head())
				}
				scan, _ := large()
				return analyze(b, program, scan)
			})
		}
	}
}

func analyze(b *testing.B, program, scan string) time.Duration {
	syscall.Sync()
	// A child inherits its parent's peak memory.
	debug.FreeOSMemory()
	must.Do(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	command := exec.CommandContext(b.Context(), program, "analyze", scan, "--out", b.TempDir())
	took := timed(func() { must.Do(command.Run()) })
	b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "MB")
	b.ReportMetric((command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), "cpu-s")
	return took
}

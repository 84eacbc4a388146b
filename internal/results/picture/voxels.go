package picture

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

// A file of voxels has a line of JSON with their grid, and then cubes of 16-bit values. A cut in any direction so reads
// only the cubes that it crosses. Neighbouring cubes share a face, so that a value is interpolated within one.
const (
	cubeStep  = 16
	cubeSide  = cubeStep + 1
	cubeBytes = 2 * cubeSide * cubeSide * cubeSide
)

func cubesOf(grid volume.Grid) [3]int {
	return [3]int{(grid.Size[0]-1)/cubeStep + 1, (grid.Size[1]-1)/cubeStep + 1, (grid.Size[2]-1)/cubeStep + 1}
}

// VoxelBytes is about the size of a scan's file of voxels.
func VoxelBytes(grid volume.Grid) int64 {
	cubes := cubesOf(grid)
	return int64(cubes[0]*cubes[1]*cubes[2]) * cubeBytes
}

// WriteVoxels writes a whole scan, for OpenVoxels.
func WriteVoxels(w io.Writer, scan *volume.Volume) error {
	out, cubes := bufio.NewWriterSize(w, 1<<20), volume.Grid{Size: cubesOf(scan.Grid)}
	if err := json.NewEncoder(out).Encode(scan.Grid); err != nil {
		return err
	}
	cube := make([]byte, 0, cubeBytes)
	for n := range cubes.Len() {
		i, j, k := n%cubes.Size[0]*cubeStep, n/cubes.Size[0]%cubes.Size[1]*cubeStep, n/cubes.Size[0]/cubes.Size[1]*cubeStep
		cube = cube[:0]
		for r := range cubeSide * cubeSide {
			row := scan.Voxels[scan.Offset(0, min(j+r%cubeSide, scan.Size[1]-1), min(k+r/cubeSide, scan.Size[2]-1)):]
			for x := range cubeSide {
				cube = binary.LittleEndian.AppendUint16(cube, uint16(row[min(i+x, scan.Size[0]-1)]))
			}
		}
		if _, err := out.Write(cube); err != nil {
			return err
		}
	}
	return out.Flush()
}

// Voxels are a scan's own grey values, in a file. They are safe for concurrent use.
type Voxels struct {
	grid  volume.Grid
	file  *os.File
	start int64
}

// OpenVoxels opens what WriteVoxels wrote. The file may then be removed, and the caller must close the voxels.
func OpenVoxels(path string) (*Voxels, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	v := &Voxels{file: file}
	line, err := bufio.NewReader(file).ReadSlice('\n')
	if v.start = int64(len(line)); err == nil {
		err = json.Unmarshal(line, &v.grid)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return v, nil
}

// Close closes the file.
func (v *Voxels) Close() error { return v.file.Close() }

// Outside is the grey value of a place that the scan does not show.
const Outside = math.MinInt16

// sample interpolates a square of points: rows that begin at start(y), with a step between their points.
func (v *Voxels) sample(size int, start func(y int) r3.Vec, step r3.Vec) ([]int16, error) {
	const band = 32 // rows, whose cubes are kept together
	greys, index, cubes := make([]int16, size*size), newIndexer(v.grid), volume.Grid{Size: cubesOf(v.grid)}
	step = index.step(step)
	return greys, eachOrFail((size+band-1)/band, func(n int) error {
		read := map[int][]byte{}
		var cube []byte
		current := -1
		for o := n * band * size; o < min((n+1)*band, size)*size; o += size {
			at := index.index(start(o / size))
			for x := range size {
				if greys[o+x] = Outside; within(&v.grid.Size, at) {
					i, j, k := max(at.X, 0), max(at.Y, 0), max(at.Z, 0)
					if number := cubes.Offset(int(i)/cubeStep, int(j)/cubeStep, int(k)/cubeStep); number != current {
						if current, cube = number, read[number]; cube == nil {
							cube = make([]byte, cubeBytes)
							if _, err := v.file.ReadAt(cube, v.start+int64(number)*cubeBytes); err != nil {
								return err
							}
							read[number] = cube
						}
					}
					greys[o+x] = max(inCube(cube, i, j, k), Outside+1)
				}
				at = r3.Add(at, step)
			}
		}
		return nil
	})
}

// inCube interpolates at a continuous index of the scan, which lies in the cube.
func inCube(cube []byte, i, j, k float64) int16 {
	first := int(i)%cubeStep + cubeSide*(int(j)%cubeStep+cubeSide*(int(k)%cubeStep))
	u, v, w := float32(i-math.Floor(i)), float32(j-math.Floor(j)), float32(k-math.Floor(k))
	row := func(o int) float32 {
		pair := binary.LittleEndian.Uint32(cube[2*(first+o):])
		return mix(float32(int16(pair)), float32(int16(pair>>16)), u)
	}
	const plane = cubeSide * cubeSide
	return int16(math.Round(float64(mix(mix(row(0), row(cubeSide), v), mix(row(plane), row(plane+cubeSide), v), w))))
}

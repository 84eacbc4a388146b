package picture

import (
	"image"
	"math"
)

// A plane is a picture in floating point.
type plane struct {
	width, height int
	values        []float32
}

func newPlane(width, height int) plane { return plane{width, height, make([]float32, width*height)} }

func (p plane) row(y int) []float32 { return p.values[y*p.width:][:p.width] }

// at interpolates, and repeats the edges.
func (p plane) at(x, y float64) float32 {
	x, y = min(max(x, 0), float64(p.width-1)), min(max(y, 0), float64(p.height-1))
	left, top := int(x), int(y)
	right, upper, lower := min(left+1, p.width-1), p.row(top), p.row(min(top+1, p.height-1))
	t := float32(x) - float32(left)
	return mix(mix(upper[left], upper[right], t), mix(lower[left], lower[right], t), float32(y)-float32(top))
}

// blur approximates a Gaussian, with a deviation in pixels along each axis, by three box filters.
func (p plane) blur(sigmaX, sigmaY float64) plane {
	for _, sigma := range []float64{sigmaX, sigmaY} {
		radius := int(math.Round(math.Sqrt(sigma*sigma+0.25) - 0.5))
		turned := newPlane(p.height, p.width)
		line, next := make([]float32, p.width), make([]float32, p.width)
		for y := range p.height {
			copy(line, p.row(y))
			for range 3 {
				boxFilter(next, line, radius)
				line, next = next, line
			}
			for x, value := range line {
				turned.values[x*turned.width+y] = value
			}
		}
		p = turned
	}
	return p
}

func boxFilter(out, in []float32, radius int) {
	at := func(i int) float64 { return float64(in[min(max(i, 0), len(in)-1)]) }
	sum := 0.0
	for i := -radius; i <= radius; i++ {
		sum += at(i)
	}
	for i := range out {
		out[i] = float32(sum / float64(2*radius+1))
		sum += at(i+radius+1) - at(i-radius)
	}
}

// grey maps 0 to black and 1 to white.
func (p plane) grey() *image.Gray {
	picture := image.NewGray(image.Rect(0, 0, p.width, p.height))
	for i, value := range p.values {
		picture.Pix[i] = uint8(min(max(value, 0), 1)*255 + 0.5)
	}
	return picture
}

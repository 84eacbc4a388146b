package volume

// Pieces splits the marked voxels into the groups that touch face to face. It clears the marks.
func (g Grid) Pieces(marked []bool) [][]int {
	var pieces [][]int
	for start, isMarked := range marked {
		if !isMarked {
			continue
		}
		piece := []int{start}
		marked[start] = false
		for i := 0; i < len(piece); i++ {
			for next := range g.Neighbours(piece[i]) {
				if marked[next] {
					piece, marked[next] = append(piece, next), false
				}
			}
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

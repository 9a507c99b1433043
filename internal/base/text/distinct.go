package text

// Distinct returns each string of a list once, in their order.
func Distinct(list []string) []string {
	var distinct []string
	seen := make(map[string]bool, len(list))
	for _, s := range list {
		if !seen[s] {
			seen[s] = true
			distinct = append(distinct, s)
		}
	}
	return distinct
}

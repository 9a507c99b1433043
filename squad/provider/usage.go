package provider

// Counts past these are corrupt, and would overflow a run's totals.
const (
	maxTokens  = 1 << 40
	maxDollars = 1e9
)

func (u Usage) hasTokens() bool { return u.InputTokens > 0 || u.OutputTokens > 0 }

// clamped keeps reported numbers in range, so that none can lower or overflow a total.
func (u Usage) clamped() Usage {
	u.InputTokens = min(max(u.InputTokens, 0), maxTokens)
	u.CachedTokens = min(max(u.CachedTokens, 0), u.InputTokens)
	u.OutputTokens = min(max(u.OutputTokens, 0), maxTokens)
	if u.CostUSD != nil && (*u.CostUSD < 0 || *u.CostUSD > maxDollars) {
		u.CostUSD = nil
	}
	return u
}

// isUnpriced reports whether tokens were used at a cost that is not known.
func (u Usage) isUnpriced() bool { return u.hasTokens() && u.CostUSD == nil }

// withoutZeroCost takes a cost of zero for unknown. Agents report it for a model whose price they lack.
func (u Usage) withoutZeroCost() Usage {
	if u.hasTokens() && u.dollars() == 0 {
		u.CostUSD = nil
	}
	return u
}

// plus returns the sum. If the cost of one part is unknown, so is that of the sum.
func (u Usage) plus(v Usage) Usage {
	u = u.clamped()
	v = v.clamped()
	sum := Usage{
		InputTokens:  u.InputTokens + v.InputTokens,
		CachedTokens: u.CachedTokens + v.CachedTokens,
		OutputTokens: u.OutputTokens + v.OutputTokens,
	}
	hasCost := u.CostUSD != nil || v.CostUSD != nil
	if hasCost && !u.isUnpriced() && !v.isUnpriced() {
		sum.CostUSD = new(u.dollars() + v.dollars())
	}
	return sum.clamped()
}

// since returns what a conversation's running total has grown by. A total that
// is below the earlier one has started again from zero.
func (u Usage) since(earlier Usage) Usage {
	if u.InputTokens < earlier.InputTokens || u.OutputTokens < earlier.OutputTokens {
		return u.clamped()
	}
	u.InputTokens -= earlier.InputTokens
	u.CachedTokens -= earlier.CachedTokens
	u.OutputTokens -= earlier.OutputTokens
	if u.CostUSD != nil {
		u.CostUSD = new(*u.CostUSD - earlier.dollars())
	}
	return u.clamped()
}

func (u Usage) dollars() float64 {
	if u.CostUSD == nil {
		return 0
	}
	return *u.CostUSD
}

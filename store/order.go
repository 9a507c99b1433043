package store

// Verb is what an Order asks for.
type Verb string

// The ways to steer a run.
const (
	VerbAnswer  Verb = "answer"
	VerbApprove Verb = "approve"
	VerbRetry   Verb = "retry"
	VerbCancel  Verb = "cancel"
	VerbLand    Verb = "land"
)

// Order is a person's instruction to whichever process drives a run.
type Order struct {
	Seq   int64
	Run   string
	Verb  Verb
	Tasks []string
	Text  string
	Done  bool
	// Refusal says why a done order was not carried out.
	Refusal string
}

const orderColumns = "seq, run, verb, tasks, text, done, refusal"

func (o *Order) fields() []any {
	return []any{&o.Seq, &o.Run, &o.Verb, words{&o.Tasks}, &o.Text, &o.Done, &o.Refusal}
}

// AddOrder stores an order and returns its Seq.
func (t *Tx) AddOrder(o Order) (seq int64, err error) {
	err = t.tx.QueryRow("INSERT INTO orders (run, verb, tasks, text) VALUES (?, ?, ?, ?) RETURNING seq",
		o.Run, o.Verb, words{&o.Tasks}, o.Text).Scan(&seq)
	return seq, err
}

// CloseOrder marks an order done. A refusal says why it was not carried out.
func (t *Tx) CloseOrder(seq int64, refusal string) error {
	_, err := t.exec("UPDATE orders SET done = 1, refusal = ? WHERE seq = ?", refusal, seq)
	return err
}

// Order returns one order.
func (s *Store) Order(seq int64) (Order, error) {
	return one(s, (*Order).fields, "SELECT "+orderColumns+" FROM orders WHERE seq = ?", seq)
}

// OpenOrders returns the orders that a run has yet to carry out, oldest first.
func (s *Store) OpenOrders(run string) ([]Order, error) {
	return list(s, (*Order).fields, "SELECT "+orderColumns+" FROM orders WHERE run = ? AND done = 0 ORDER BY seq", run)
}

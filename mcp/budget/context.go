package budget

import "context"

type accountKey struct{}

// WithAccount makes an account that of the calls under ctx.
func WithAccount(ctx context.Context, account *Account) context.Context {
	return context.WithValue(ctx, accountKey{}, account)
}

// AccountOf returns nil for a call that no client made.
func AccountOf(ctx context.Context) *Account {
	account, _ := ctx.Value(accountKey{}).(*Account)
	return account
}

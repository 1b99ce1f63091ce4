use super::blocks;

#[test]
fn packages_are_found_by_go_mod_and_shared_within_a_folder() {
    blocks(
        "
        @base go.mod
        module example.com/shop
        @base store/store.go
        package store
        type Store struct{ Path string }
        func Open(path string) *Store { return nil }
        func (s *Store) Load() {}
        func helper() {}
        @base store/more.go
        package store
        func more() { helper() }
        func shadowed(helper func()) { helper() }
        @base main.go
        package main
        import db \"example.com/shop/store\"
        func main() {
            s := db.Open(\"a\")
            _ = db.Store{Path: \"a\"}
            s.Load()
        }
        @head store/store.go
        package store
        type Store struct{ Dir string }
        func Open(path string) (*Store, error) { return nil, nil }
        func (s *Store) Load(force bool) {}
        ",
        &[
            "main.go:4 This call to `Open` expects 1 result, but it returns 2",
            "main.go:5 `Path` was removed",
            "main.go:6 This call to `Load` lacks the argument `force`",
            "store/more.go:2 `helper` was removed",
        ],
    );
}

#[test]
fn builtins_embedding_variadics_and_moves_within_a_package_break_nothing() {
    blocks(
        "
        @base go.mod
        module example.com/shop
        @base a.go
        package shop
        type T struct{}
        func (T) Close() {}
        func min(a, b int) int { return a }
        func log(a int) {}
        func moved() {}
        @base use.go
        package shop
        func use(t T) { min(1, 2); log(1); moved(); t.Close() }
        @head a.go
        package shop
        import \"os\"
        type T struct{ *os.File }
        func log(a int, more ...int) {}
        @head b.go
        package shop
        func moved() {}
        ",
        &[],
    );
}

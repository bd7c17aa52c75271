//! Alone in its binary, since it counts the allocations of the whole process.

mod counting;

#[test]
fn a_steady_tick_allocates_nothing_outside_rapier() {
    assert_eq!(counting::while_ploughing(), Ok(0));
}

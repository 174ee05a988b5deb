use meltpool::recipes::events::Welds;

#[test]
fn nine_in_ten_spatters_are_tracked_with_their_speed() {
    // The new welds of the study in docs/events.md.
    let (_, score) = Welds::simulate(249, 1 << 32, &[]).unwrap();
    assert!(score.in_view > 1000 && 10 * score.speed_right >= 9 * score.in_view, "{score}");
    assert!(10 * score.spurious < score.in_view, "{score}");
}

from datetime import timedelta

import pytest
from django.utils import timezone

from labeling.queue import leases

pytestmark = pytest.mark.either


def ids(images):
    return {image["id"] for image in images}


def test_two_people_get_different_images(api, member, add_images):
    add_images(5)
    first, second = api(member("a")).next(3), api(member("b")).next(3)
    assert (len(first), len(second)) == (3, 2)
    assert not ids(first) & ids(second)


def test_asking_again_gives_the_same_images_but_another_tab_gets_others(api, annotator, add_images):
    add_images(6)
    client = api(annotator)
    held = ids(client.next(2))
    assert held < ids(client.next(3))
    assert not held & ids(client.next(3, tab="other"))


def test_a_lease_expires_and_the_late_label_is_still_kept(project, api, member, image):
    slow, quick = api(member("slow")), api(member("quick"))
    assert slow.next() and not quick.next()
    project.slots.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert ids(quick.next()) == {image.pk}
    assert not slow.next()
    quick.label(image, "red")
    slow.label(image, "red")
    assert image.annotations.count() == 2


def test_asking_renews_the_lease(project, api, annotator, image):
    api(annotator).next()
    project.slots.update(expires_at=timezone.now())
    assert ids(api(annotator).next()) == {image.pk}
    assert project.slots.get().expires_at > timezone.now() + timedelta(minutes=4)


def test_only_the_holder_releases_an_image(api, member, image):
    holder, other = api(member("holder")), api(member("other"))
    holder.next()
    other.post("release/", {"images": [image.pk]})
    assert not other.next()
    holder.post("release/", {"images": [image.pk]})
    assert ids(other.next()) == {image.pk}


def test_leases_are_capped_over_all_of_a_persons_tabs(api, annotator, add_images):
    add_images(260)
    assert [len(api(annotator).next(100, tab=tab)) for tab in "abcd"] == [100, 100, 50, 0]


@pytest.mark.parametrize("count", [0, 101, "many", None])
def test_a_bad_count_is_refused(api, annotator, count):
    assert api(annotator).post("next/", {"count": count}).json()["detail"].startswith("count: ")


def test_test_images_wait_for_a_model_but_all_are_offered_in_the_end(api, annotator, add_images):
    images = add_images(30)
    offered = api(annotator).next(30)
    assert ids(offered) == {image.pk for image in images}
    blind = [image["blind"] for image in offered]
    assert blind == sorted(blind) and sum(blind) == sum(image.side == "test" for image in images)


def test_test_images_come_more_slowly_as_the_interval_narrows(project, annotator, add_images):
    add_images(200)
    counts = []
    for project.score_margin in (0.3, 0.03):
        counts.append(0)
        for _ in range(5):
            project.slots.update(holder=None, expires_at=None)
            leased = leases.lease(project=project, user=annotator, count=100)
            counts[-1] += project.images.filter(pk__in=leased, side="test").count()
    assert 75 < counts[0] < 125 and 3 < counts[1] < 30


def test_a_skipped_image_goes_to_others_last_and_not_to_the_skipper(
    untested, api, member, add_images
):
    images = add_images(4)
    skipper = api(member("skipper"))
    skipper.next(4)
    skipper.answer(images[0], "skip")
    skipper.post("release/", {"images": list(ids(skipper.next(4)))})
    assert images[0].pk not in ids(skipper.next(4))
    skipper.post("release/", {"images": [image.pk for image in images]})
    assert api(member("other")).next(4)[-1]["id"] == images[0].pk


def test_the_number_of_queries_does_not_grow_with_the_count(
    untested, api, annotator, add_images, django_assert_max_num_queries
):
    add_images(40)
    client = api(annotator)
    with django_assert_max_num_queries(14):
        assert len(client.next(30)) == 30

//! The gravity kernels against a plain f64 sum.

use rand::{RngExt, SeedableRng};
use rockfield::{
    Attraction, GravitySettings, Method,
    glam::{DVec3, Vec3},
};

/// Denser towards the middle, with masses over three orders of magnitude.
fn cloud(count: usize) -> (Vec<Vec3>, Vec<f32>) {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(count as u64);
    let mut body = || {
        let position = (Vec3::from(random.random::<[f32; 3]>()) - 0.5) * random.random_range(20.0..200.0);
        (position, 10f32.powf(random.random_range(0.0..3.0)))
    };
    (0..count).map(|_| body()).unzip()
}

fn pulls(method: Method, softening: f32, (positions, masses): &(Vec<Vec3>, Vec<f32>)) -> Vec<Vec3> {
    let mut attraction = Attraction::new(2.0, softening, method, GravitySettings::default().opening_angle).unwrap();
    attraction.accelerations(positions, masses).unwrap().to_vec()
}

/// Each body's relative error, least first.
fn errors(method: Method, softening: f32, count: usize) -> Vec<f64> {
    let cloud @ (positions, masses) = &cloud(count);
    let error = |(pull, own): (Vec3, &Vec3)| {
        let from = |(other, &mass): (&Vec3, &f32)| {
            let offset = other.as_dvec3() - own.as_dvec3();
            let squared = offset.length_squared() + f64::from(softening).powi(2);
            offset * 2.0 * f64::from(mass) / (squared * squared.sqrt())
        };
        let expected: DVec3 = positions.iter().zip(masses).filter(|&(other, _)| other != own).map(from).sum();
        pull.as_dvec3().distance(expected) / expected.length().max(1e-30)
    };
    let mut errors: Vec<f64> = pulls(method, softening, cloud).into_iter().zip(positions).map(error).collect();
    errors.sort_by(f64::total_cmp);
    errors
}

#[test]
fn the_exact_kernel_matches_at_sizes_that_fill_no_vector() {
    for count in [1, 2, 3, 7, 15, 16, 17, 33, 98, 218, 1001, 2500] {
        for softening in [0.0, 2.0] {
            let worst = errors(Method::Exact, softening, count)[count - 1];
            assert!(worst < 1e-4, "{worst} for {count} bodies");
        }
    }
}

#[test]
fn the_trees_median_error_is_under_half_a_percent() {
    for count in [2, 17, 500, 6000] {
        let median = errors(Method::Tree, 0.0, count)[count / 2];
        assert!(median < 0.005, "{median} for {count} bodies");
    }
}

#[test]
fn coincident_and_massless_bodies_give_no_nan() {
    let mut cloud = (vec![Vec3::ONE; 300], vec![5.0; 300]);
    cloud.0.extend([Vec3::new(1.0, 11.0, 1.0); 2]);
    cloud.1.extend([0.0; 2]);
    for method in [Method::Exact, Method::Tree] {
        let pulls = pulls(method, 0.0, &cloud);
        assert!(pulls[..300].iter().all(|&pull| pull == Vec3::ZERO));
        assert!(pulls[300..].iter().all(|pull| pull.abs_diff_eq(Vec3::NEG_Y * 30.0, 0.01)));
        assert_eq!(self::pulls(method, 0.0, &(vec![Vec3::ZERO; 2], vec![0.0; 2])), [Vec3::ZERO; 2]);
        assert_eq!(self::pulls(method, 0.0, &(vec![], vec![])), []);
    }
}

#[test]
fn the_bits_do_not_depend_on_the_number_of_threads() {
    let cloud = cloud(5000);
    for method in [Method::Exact, Method::Tree] {
        let [one, two, eight] = [1, 2, 8].map(|threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| pulls(method, 0.0, &cloud))
        });
        assert!(one == two && one == eight);
    }
}

//! A small service that serves orders for two seconds. Its argument plants a fault.

use std::hint::black_box;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dial9::Dial9TokioHandle;
use dial9::memory::Dial9Allocator;
use tokio::sync::mpsc;
use tokio::time::sleep;

#[global_allocator]
static ALLOCATOR: Dial9Allocator = Dial9Allocator::system();

#[derive(Default)]
struct Shop {
    fault: String,
    sessions: Mutex<Vec<Vec<u8>>>,
}

#[inline(never)]
fn render_page(order: u64) -> u64 {
    let page = black_box(vec![order as u8; 96 << 10]);
    page.iter().fold(order, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
}

#[inline(never)]
fn fetch_exchange_rates() {
    std::thread::sleep(Duration::from_millis(180));
    black_box(());
}

#[inline(never)]
fn rank_products() -> u64 {
    (0..black_box(130_000_000)).fold(1, |score: u64, id| (score ^ id).wrapping_mul(0x9e37_79b9))
}

#[inline(never)]
fn open_session(shop: &Shop) {
    let session = black_box(vec![1; 40 << 10]);
    if shop.fault == "leak" {
        shop.sessions.lock().unwrap().push(session);
    }
}

async fn serve(shop: Arc<Shop>, mut orders: mpsc::Receiver<u64>) {
    while let Some(order) = orders.recv().await {
        open_session(&shop);
        black_box(render_page(order));
    }
}

async fn refresh(shop: Arc<Shop>) {
    for round in 0..8 {
        sleep(Duration::from_millis(200)).await;
        match (round, &*shop.fault) {
            (4, "blocking") => fetch_exchange_rates(),
            (4, "computation") => _ = black_box(rank_products()),
            _ => {}
        }
    }
}

#[dial9::main(config = || dial9::recorder_from_env_with(|runtime| _ = runtime.worker_threads(2)))]
async fn main() {
    let fault = std::env::args().nth(1).unwrap_or_default();
    let (shop, tasks) = (Arc::new(Shop { fault, ..Shop::default() }), Dial9TokioHandle::current());
    let refresher = tasks.spawn(refresh(shop.clone()));
    let queues = [(); 3].map(|()| {
        let (queue, orders) = mpsc::channel(64);
        tasks.spawn(serve(shop.clone(), orders));
        queue
    });
    for order in 0..300 {
        sleep(Duration::from_millis(5)).await;
        for queue in &queues {
            queue.send(order).await.unwrap();
        }
    }
    refresher.await.unwrap();
    // A service that is stopped has no time to free anything.
    std::mem::forget(shop);
}

# The team that `wavedeck demo` plays. src/cli/demo/script.rs describes the steps, and
# src/cli/demo/guide.rs has the tips that lead a person through them.
# Each agent goes through its own list, and all of them run at once. Their edits and commands are real.
#
# The first wave tells the story: db renames a column with a shell command, api uses the old name and
# claims that the tests pass, and the check refuses the gate until the person has had api fix it.

team: shop

programs: [sh, cat, cut, grep, mv, rm, sed, sort]

files:
  .gitignore: |
    /.opencastle
    /docs/09-agents
  README.md: |
    # Shop

    A small web shop. The checkout is still to be built.

    Run the tests with `sh test.sh`.
  test.sh: |
    # Every column of cart_lines that the code names must be in the schema.
    status=0
    for column in $(cat src/*.ts | grep -o 'cart_lines\.[a-z_]*' | cut -d. -f2 | sort -u); do
      if grep -q "^  $column " db/schema.sql; then
        echo "ok    cart_lines.$column"
      else
        echo "FAIL  cart_lines.$column is not in db/schema.sql"
        status=1
      fi
    done
    exit $status
  db/schema.sql: |
    CREATE TABLE carts (
      id INTEGER PRIMARY KEY,
      session TEXT NOT NULL
    );

    CREATE TABLE cart_lines (
      cart INTEGER REFERENCES carts,
      sku TEXT NOT NULL,
      quantity INTEGER NOT NULL,
      price REAL NOT NULL
    );
  legacy/orders.csv: |
    id,total
    1,19.99
    2,5.00
  src/routes.ts: |
    import { Router } from "./router";
    import { listProducts } from "./products";

    export const routes = new Router();

    routes.get("/products", listProducts);

checks:
  tests: sh test.sh

waves:
  - name: Foundation
    tasks:
      - { id: 1, owner: ui, subject: Page skeleton, about: "Header, footer and routing for the shop." }
      - { id: 2, owner: db, subject: Orders schema, about: "Tables for carts, orders and their lines." }
      - { id: 3, owner: api, subject: Cart endpoint, about: "Read and change a cart over HTTP. **Plan first.**\n\nAcceptance criteria:\n- The total is in whole cents\n- An empty cart costs nothing" }
      - { id: 4, owner: qa, subject: Test harness, about: "A database for each test, and a client for the API." }
      - { id: 5, after: [2, 3, 4], subject: "GATE-1: Schema", about: "The endpoint and the tables agree." }
  - name: Features
    tasks:
      - { id: 6, owner: api, after: [5], subject: Discount codes, about: "A percentage off, until a date." }
      - { id: 7, owner: ui, after: [1, 5], subject: Cart page, about: "Lines, quantities and the total. **Plan first.**" }
      - { id: 8, owner: db, after: [5], subject: Orders migration, about: "Move last year's orders to the new tables." }
      - { id: 9, owner: qa, after: [6], subject: Contract tests, about: "Every endpoint, against its description." }
      - { id: 10, after: [7, 8, 9], subject: "GATE-2: Tests", about: "The whole suite passes." }
  - name: Launch
    tasks:
      - { id: 11, owner: ui, after: [10], subject: Price cache, about: "The cart page asks for prices too often." }
      - { id: 12, owner: api, after: [10], subject: Checkout summary, about: "Lines, discount, tax and total." }
      - { id: 13, owner: qa, after: [11, 12], subject: End-to-end tests, about: "From an empty cart to a paid order." }
      - { id: 14, owner: ui, after: [13], subject: Release notes, about: "What changed, for the shop's owners." }

agents:
  team-lead:
    - read: README.md
    - say: [db, "Take #2. Keep prices in whole cents."]
    - say: [api, "Take #3, and show a plan before you write any code."]
    - say: [qa, "Take #4, so that the others have something to test with."]
    - start: 5
    - remark: "api says that all tests pass, so I am closing the gate."
    - try_to_finish: 5
    - remark: "That was refused. It may be a flaky test, so I will try once more."
    - finish: 5
    - say: [ui, "GATE-1 is behind us. Plan #7 next."]
    - start: 10
    - run: sh test.sh
    - finish: 10
    - say: [db, "Your tasks are done, thank you. I am shutting you down."]
    - dismiss: db
    - await: released
    - say: [wavedeck, "All three waves are done, and the checkout is ready to ship."]

  api:
    - start: 3
    - read: src/routes.ts
    - plan: |
        # Cart endpoint

        One cart for each session, kept in the tables from **#2**.

        ## Steps

        1. Add `src/cart.ts` with the three routes below.
        2. Work out the total on the server, in whole cents.
        3. Refuse a quantity below 1 or above the stock.

        | Route | Does |
        |---|---|
        | `GET /cart` | Lines and total |
        | `PUT /cart/:sku` | Sets a quantity |
        | `DELETE /cart/:sku` | Removes a line |

        ## Not included

        - Discounts, which are #6.
    - say: [team-lead, "The plan is approved. Building the endpoint."]
    - write:
        - src/cart.ts
        - |
          import { query } from "./database";

          export async function readCart(cart: number) {
            const lines = await query(
              `SELECT cart_lines.sku,
                      cart_lines.quantity,
                      cart_lines.price AS each
                 FROM cart_lines
                WHERE cart_lines.cart = ?`,
              [cart],
            );
            const total = lines.reduce((sum, line) => sum + line.each * line.quantity, 0);
            return { lines, total };
          }
    - edit:
        - src/routes.ts
        - |
          routes.get("/products", listProducts);
        - |
          routes.get("/products", listProducts);
          routes.get("/cart", (request) => readCart(request.session.cart));
    - edit: [src/routes.ts, 'import { listProducts }', "import { readCart } from \"./cart\";\nimport { listProducts }"]
    - await: schema
    - run: sh test.sh
    - remark: "That failure is probably **not mine**: the schema was being changed."
    - finish: 3
    - say: [team-lead, "The cart endpoint is done. All tests pass."]
    - await_person: [5, "The cart endpoint is done. All tests pass."]
    - read: db/schema.sql
    - remark: "The column is `price_cents` now, so the failure was mine after all."
    - edit: [src/cart.ts, cart_lines.price AS, cart_lines.price_cents AS]
    - run: sh test.sh
    - finish: 3
    - announce: fixed
    - start: 6
    - write:
        - src/discounts.ts
        - |
          export type Code = { percent: number; until: Date };

          export function discounted(cents: number, code: Code, now: Date): number {
            if (now > code.until) {
              return cents;
            }
            return Math.round((cents * (100 - code.percent)) / 100);
          }
    - run: sh test.sh
    - finish: 6
    - start: 12
    - write:
        - src/summary.ts
        - |
          const TAX_PERCENT = 20;

          export function summary(total: number) {
            const tax = Math.round((total * TAX_PERCENT) / 100);
            return { total, tax, due: total + tax };
          }
    - ask:
        arguments:
          - Change the shape of GET /cart?
          - --body
          - The summary needs tax on each line. Adding it **breaks the mobile app**, which refuses unknown fields.
          - --option
          - Add /v2/cart — nothing breaks, but there are two routes to keep.
          - --option
          - Change /cart — one route, and the app must be updated first.
        then:
          option 1:
            - say: [team-lead, "Adding /v2/cart, and leaving the old route alone. {note}"]
          option 2:
            - say: [team-lead, "Changing /cart. The release notes must warn the app's authors. {note}"]
          otherwise:
            - say: [team-lead, "Leaving /cart as it is for now. {note}"]
    - run: sh test.sh
    - finish: 12

  ui:
    - start: 1
    - write:
        - web/layout.tsx
        - |
          export function Layout({ children }) {
            return <main className="shop">{children}</main>;
          }
    - finish: 1
    - say: [team-lead, "The skeleton is in. #7 has to wait for GATE-1."]
    - start: 7
    - read: src/cart.ts
    - plan: |
        # Cart page

        1. `web/cart.tsx` lists the lines, each with a quantity field.
        2. The total comes from `GET /api/cart`, and is never worked out in the browser.
        3. An empty cart links back to the shop.

        ## Tests

        A component test for each of the empty, full and failed states.
    - write:
        - web/cart.tsx
        - |
          export function Cart({ lines, total }) {
            if (lines.length === 0) {
              return <a href="/">Your cart is empty</a>;
            }
            return <Lines lines={lines} total={total} />;
          }
    - say: [api, "Does the total include tax?"]
    - finish: 7
    - start: 11
    - write:
        - web/prices.ts
        - |
          export const KEEP_SECONDS = 300;
          export const prices = new Map<string, number>();
    - say: [team-lead, "qa and I cannot agree on where prices are cached. I have raised DSP-001."]
    - dispute:
        entry: |
          ### DSP-001: Cache prices in the browser or on the server

          | Field | Value |
          |-------|-------|
          | **Priority** | `high` |
          | **Trigger** | `approach-conflict` |
          | **Implementing Agent** | ui |
          | **Reviewing Agent(s)** | qa |
          | **Status** | `pending` |

          #### Agent's Position

          The browser cache is written and tested. It cuts requests by nine tenths, and the page feels instant.

          #### Reviewer's Position

          A price can be five minutes old, so the cart and the checkout may disagree about the total.

          #### Resolution Options

          1. **Keep it in the browser** — Rationale: it is done. Risk: stale prices.
          2. **Move it to the server** — Rationale: one source of prices. Risk: more work.
        then:
          option 1:
            - retitle: [11, Browser price cache]
            - say: [qa, "The cache stays in the browser. I will clear it at checkout. {note}"]
            - edit: [web/prices.ts, "300", "60"]
          option 2:
            - retitle: [11, Server price cache]
            - say: [qa, "You were right: I am moving the cache to the server. {note}"]
            - run: mv web/prices.ts src/prices.ts
          the answer:
            - retitle: [11, "Price cache, as told"]
            - say: [qa, "Neither of us won. The answer is: {note}"]
            - edit: [web/prices.ts, "300", "30"]
          deferred:
            - retitle: [11, Launch without a cache]
            - say: [qa, "The dispute is deferred, so we launch with no cache."]
            - run: rm web/prices.ts
    - finish: 11
    - start: 14
    - write:
        - CHANGELOG.md
        - |
          # Changelog

          - Customers can fill a cart, use a discount code and check out.
    - finish: 14
    - announce: released

  db:
    - start: 2
    - read: db/schema.sql
    - remark: "Prices must be whole cents, so I am renaming the column."
    - run: sed 's/price REAL/price_cents INTEGER/' db/schema.sql > new.sql && mv new.sql db/schema.sql
    - finish: 2
    - say: [api, "The tables are ready, with prices in whole cents."]
    - announce: schema
    - start: 8
    - write:
        - db/002_orders.sql
        - |
          CREATE TABLE orders (id INTEGER PRIMARY KEY, total_cents INTEGER NOT NULL);
          INSERT INTO orders VALUES (1, 1999), (2, 500);
    - permission:
        command: rm -r legacy
        then:
          allow:
            - say: [team-lead, "The orders are migrated, and the old files are gone."]
          deny:
            - say: [team-lead, "I may not delete the old files, so they stay. {note}"]
    - finish: 8

  qa:
    - start: 4
    - write:
        - test/harness.ts
        - |
          export async function withDatabase(test: (database: Database) => Promise<void>) {
            const database = await Database.inMemory("db/schema.sql");
            await test(database).finally(() => database.close());
          }
    - report: [lint, true, No warnings.]
    - finish: 4
    - start: 9
    - write:
        - test/contract.test.ts
        - |
          test("an empty cart costs nothing", async () => {
            expect(await get("/cart")).toEqual({ lines: [], total: 0 });
          });
    - run: sh test.sh
    - finish: 9
    - start: 13
    - write:
        - test/checkout.e2e.ts
        - |
          test("a full cart can be paid for", async ({ page }) => {
            await page.goto("/cart");
            await page.click("text=Pay");
          });
    - run: sh test.sh
    - finish: 13
